#!/bin/bash
# racetape profile with the real CUPTI, and a recording by its plan.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
need_gpu
"$racetape" profile --help >/dev/null 2>&1 || skip "this racetape has no profiler"
build_programs workloads || exit 1

expect 0 timeout 60 "$racetape" profile -o spmv.prof -- "$programs/workloads" spmv 200
has out '^spmv [0-9.]+$'
has err ' 201 .* inline .* [MG]B +spmv$'
if ! grep -q 'goes on with timings' err; then
    line=$(grep -n 'sum += value' "$tests/bench/workloads.cu" | cut -d: -f1)
    has <(grep -A1 ' line$' err) "workloads.cu:$line$"
    has err '^Samples: .* [5-9][0-9].[0-9]% on memory'
fi

expect 0 timeout 60 "$racetape" profile -o sgemm.prof -- "$programs/workloads" sgemm 20
has err ' 21 .* binary '
expect 0 timeout 120 "$racetape" record -o run.tape --profile sgemm.prof --budget 3x -- \
    "$programs/workloads" sgemm 2000
has err 'plan for 3x'
expect 0 "$racetape" analyze run.tape -o run.db
same "whether repeats are thinned" \
    "$(ask run.db 'SELECT min(recorded) > 0, sum(left_out) > 1900 FROM coverage')" 1,1
