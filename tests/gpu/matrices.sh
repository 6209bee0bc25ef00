#!/bin/bash
# The bytes that racetape gives an operand of wgmma are those that the hardware reads.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
need_gpu
[ "$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader | head -n 1)" = 9.0 ] ||
    skip "wgmma needs Hopper"
expect 0 "${NVCC:-nvcc}" -gencode arch=compute_90a,code=sm_90a -I"$tests/../include" \
    "$tests/gpu/matrices.cu" -o matrices
expect 0 timeout 60 ./matrices
