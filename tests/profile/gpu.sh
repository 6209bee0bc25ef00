#!/bin/bash
# racetape profile with the real CUPTI, and recordings within a budget.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
need_gpu
"$racetape" profile --help >/dev/null 2>&1 || skip "this racetape has no profiler"
build_programs workloads || exit 1

expect 0 timeout 60 "$racetape" profile -o spmv.prof -- "$programs/workloads" spmv 200
has out '^spmv [0-9.]+$'
has err ' 201 .* inline +spmv$'
if ! grep -q 'goes on with timings' err; then
    line=$(grep -n 'sum += value' "$tests/bench/workloads.cu" | cut -d: -f1)
    has <(grep -A1 ' line$' err) "workloads.cu:$line$"
    has err '^Samples: .* [5-9][0-9].[0-9]% on memory'
fi

expect 0 timeout 60 "$racetape" profile -o sgemm.prof -- "$programs/workloads" sgemm 20
has err ' 21 .* binary '
for profile in --profile=sgemm.prof ''; do
    expect 0 timeout 120 "$racetape" record -fo run.tape $profile --budget 3x --repeats record -- \
        "$programs/workloads" sgemm 2000
    expect 0 "$racetape" analyze run.tape -fo run.db
    same "whether launches are left out" \
        "$(ask run.db 'SELECT min(recorded) > 0, sum(left_out) > 1900 FROM coverage')" 1,1
done
