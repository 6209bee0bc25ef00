#!/bin/bash
# A module that is compiled again computes what it did, whatever options of ptxas it was built with.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
need_gpu

# check_options NVCC_OPTION...
check_options() {
    expect 0 "${NVCC:-nvcc}" -arch=compute_75 -maxrregcount 48 "$@" "$tests/gpu/ptxas_options.cu" -o program
    expect 0 timeout 60 ./program
    has out cudaSuccess
    mv out alone
    expect 0 timeout 60 "$racetape" check --engine inline -o run -- ./program
    same "the result with $*" "$(head -n 1 out)" "$(cat alone)"
    same "the engines with $*" "$(ask run/run.db 'SELECT DISTINCT engine FROM kernels')" inline
}

gpu=sm_$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader | head -n 1 | tr -d .)
AT_ONCE=4 side_by_side "check_options "{,"-code=$gpu,compute_75 "}{-lineinfo,-fmad=false,-Xptxas\ {-O0,-flcm=ca\,-fscm=wb}}
