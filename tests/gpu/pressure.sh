#!/bin/bash
# With the smallest pool, programs end, compute what they compute alone, and lose no event.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
need_gpu
build_programs pressure pressure.recursive || fail "cannot build the program"
ulimit -c 0

for run in {barriers,grid_sync,spin_lock,divergent,generic,handshake,other_thread,reset,abort}.{inline,binary}; do
    name=${run%.*} engine=${run#*.}
    status=$([ "$name" = abort ] && echo 134 || echo 0)
    expect "$status" "$programs/pressure" "$name"
    mv out alone
    expect "$status" timeout 60 "$racetape" record --engine "$engine" --pool 64K -o "$run.tape" -- \
        "$programs/pressure" "$name"
    same "the result of $run" "$(cat out)" "$(cat alone)"
    expect 0 "$racetape" verify "$run.tape"
    expect 0 "$racetape" analyze "$run.tape" -o "$run.db"
    expect $((status ? 4 : 0)) "$racetape" report "$run.db" --allow-unchecked
    same "the engine of $run" "$(ask "$run.db" 'SELECT DISTINCT engine FROM kernels')" "$engine"
done
expect 0 "$racetape" report divergent.inline.db
expect 0 "$racetape" report divergent.binary.db

expect 0 timeout 60 "$racetape" check --engine inline -- "$programs/pressure.recursive" generic
has err 'the binary engine records .*generic.*recursive'

# Processes that share the GPU preempt each other's warps.
"$programs/pressure" divergent >alone
for engine in inline binary; do
    expect 0 timeout 120 "$racetape" check --engine $engine --pool 64K -o shared.$engine -- \
        sh -c "for i in 1 2 3; do '$programs/pressure' divergent >result\$i & done; wait"
    same "the results under preemption" "$(sort -u result?)" "$(cat alone)"
done
