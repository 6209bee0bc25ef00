#!/bin/bash
# Correct uses of NVIDIA's libraries raise no error and no warning, but for a real one.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
need_gpu
build_programs libraries primitives || fail "cannot build the programs"

for name in cub algorithms groups wmma cublas cufft; do
    expect 0 timeout 120 "$racetape" check -- "$programs/libraries" $name
done
expect 0 timeout 120 "$racetape" check -- "$programs/primitives"

# racetape-libraries(7) shows that the merge sort of some versions races.
expect 0 timeout 120 "$racetape" check -o thrust -- "$programs/libraries" thrust
same "the other hazards in Thrust" "$(ask thrust/run.db "SELECT count(*) FROM hazards WHERE severity != 'info'
    AND NOT (kind = 'RAW' AND kernel GLOB '*MergeSortMergeKernel*' AND file1 GLOB '*/agent_merge_sort.cuh')")" 0
