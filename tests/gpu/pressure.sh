#!/bin/bash
# With the smallest pool, programs end, compute what they compute alone, and lose no event.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
need_gpu
build_programs pressure || fail "cannot build the program"
ulimit -c 0

for name in barriers grid_sync spin_lock divergent generic handshake other_thread reset abort; do
    status=$([ $name = abort ] && echo 134 || echo 0)
    expect "$status" "$programs/pressure" $name
    mv out alone
    expect "$status" timeout 60 "$racetape" record --pool 64K -o $name.tape -- \
        "$programs/pressure" $name
    same "the result of $name" "$(cat out)" "$(cat alone)"
    expect 0 "$racetape" verify $name.tape
    expect 0 "$racetape" analyze $name.tape -o $name.db
    expect 0 "$racetape" report $name.db --allow-unchecked
done
expect 0 "$racetape" report divergent.db

# Processes that share the GPU preempt each other's warps.
"$programs/pressure" divergent >alone
expect 0 timeout 120 "$racetape" check --pool 64K -o shared -- \
    sh -c "for i in 1 2 3; do '$programs/pressure' divergent >result\$i & done; wait"
same "the results under preemption" "$(sort -u result?)" "$(cat alone)"
