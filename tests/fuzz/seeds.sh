#!/bin/bash
# seeds.sh BUILD DIRECTORY: makes the inputs from which each fuzzer starts.
set -euo pipefail
tests=$(realpath "$(dirname "$0")/..")
build=$(realpath "$1")
nvcc=$(sed -n 's/^NVCC = //p' "$build/Makefile")
mkdir -p "$2"/{fatbin,instructions,profile,ptx,segments,suppressions,trace}
cd "$2"

"$build/tests/probes/simulate_run" --output probed.tape \
    <(printf '%s\n' 'launch a 1 2' 'pass 0 4096 7' 'pass 1 4096 8 2' 'omit b' 'launch a 3 4') 2>/dev/null
for sample in probed.tape "$tests"/samples/{,values/}*.tape; do
    "$build/tests/fuzz/flatten" "$sample" >"trace/$(basename "$sample" .tape)"
done
find trace -size +48k -delete
cp "$tests/fuzz/predicted.simulated" trace # No small recording has predicted blocks.
cat "$tests"/samples/loop_carried_scalar.tape/*/*.seg >segments/binary
cat "$tests"/samples/loop_carried_scalar.inline.tape/process-*/*.seg >segments/inline

sed '$i pc 1 2 160 9 2 1' "$tests/profile/small.prof" >profile/small
printf '\xef\xbb\xbf# Ours\r\n\r\nFingerprint=0123456789abcdef reason="a \\"b\\""\r\n%s\n%s\n' \
    'kernel=scan* file=a.cu line=12 class=race reason=known' 'library=libcublas* reason=theirs' \
    >suppressions/small

cp "$tests"/ptx/{steps,dependences}.ptx ptx
for case in cases/{lock_missing_release,cp_async_zero_fill,bulk_store_not_awaited,tensor_multicast} \
    cases/{wgmma_operand_overwritten,heap_reuse,pdl_read_before_wait,cluster_remote_arrive_early} \
    cases/{ldmatrix_missing_barrier,fence_merged_count,arrive_before_write} cubin/callees; do
    "$nvcc" -std=c++17 -lineinfo -arch=sm_90a -ptx "$tests/$case.cu" -o "ptx/${case##*/}.ptx"
    "$nvcc" -lineinfo -arch=sm_90a -cubin "ptx/${case##*/}.ptx" -o "instructions/${case##*/}"
done
for gpu in 75 120; do
    "$nvcc" -arch=sm_$gpu -rdc=true -cubin "$tests/cubin/jumps.cu" -o instructions/jumps$gpu
done
"$nvcc" -arch=sm_90 -cubin "$tests/cubin/dependences.cu" -o instructions/dependences
"$nvcc" -arch=sm_90 -lineinfo -cubin "$tests/images/module.cu" -o fatbin/cubin
for mode in none speed size; do
    "$nvcc" -arch=sm_90 -fatbin --compress-mode=$mode -Xfatbin -compress-all \
        "$tests/images/module.cu" -o fatbin/$mode
done
"$nvcc" -gencode arch=compute_86,code=sm_86 -lineinfo -fatbin --compress-mode=none \
    "$tests/images/module.cu" -o fatbin/lines
