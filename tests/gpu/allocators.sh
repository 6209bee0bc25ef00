#!/bin/bash
# In each mode of PyTorch's allocator, in CuPy's pool and under NVTX, just the faults are found.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
need_gpu
python3 -c 'import torch, triton' 2>/dev/null || skip "PyTorch or Triton is not installed"

cat >pluggable.cu <<'END'
extern "C" void *allocate(size_t size, int, cudaStream_t) {
    void *memory = nullptr;
    cudaMalloc(&memory, size);
    return memory;
}
extern "C" void release(void *memory, size_t, int, cudaStream_t) { cudaFree(memory); }
END
expect 0 "${NVCC:-nvcc}" -shared -Xcompiler -fPIC -o pluggable.so pluggable.cu

# check_mode MODE HAZARD...: each is its class, its kernel and the kind of its memory.
check_mode() {
    expect 1 timeout 300 "$racetape" check -o run -- \
        python3 "$tests/gpu/allocators.py" "$1" "$scratch/pluggable.so"
    same "the hazards in the mode $1" "$(ask run/run.db "SELECT DISTINCT class || ':' || w.kernel || ':' ||
        replace(substr(w.variable, 1, instr(w.variable, ' at allocators.py') - 1), ' ', '_') AS found
        FROM hazards h JOIN witnesses w ON hazard = h.id WHERE h.severity != 'info' ORDER BY found" | xargs)" \
        "${*:2}"
    same "the gaps in the mode $1" \
        "$(ask run/run.db "SELECT count(*) FROM unchecked WHERE reason GLOB '*allocator*'")" 0
}

cat >pool.cu <<'END'
#include <nvtx3/nvToolsExtMem.h>
__global__ void clear(char *bytes) { bytes[threadIdx.x] = 0; }
int main() {
    char *memory, *freed;
    cudaMalloc(&memory, 4096);
    cudaMalloc(&freed, 4096);
    nvtxMemVirtualRangeDesc_t all = {4096, memory}, part = {31, memory};
    nvtxMemHeapDesc_t heap = {NVTX_EXT_COMPATID_MEM, sizeof heap, 0,
        NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR, NVTX_MEM_TYPE_VIRTUAL_ADDRESS, sizeof all, &all};
    nvtxMemRegionsRegisterBatch_t regions = {NVTX_EXT_COMPATID_MEM, sizeof regions,
        NVTX_MEM_TYPE_VIRTUAL_ADDRESS, nvtxMemHeapRegister(nullptr, &heap), 1, sizeof part, &part};
    nvtxMemRegionsRegister(nullptr, &regions);
    clear<<<1, 32>>>(memory);
    cudaFree(freed);
    return cudaDeviceReset();
}
END

# The context's end takes the heap with it, which has leaked all the same.
check_nvtx() {
    expect 0 "${NVCC:-nvcc}" -g -lineinfo -arch=native -o pool "$scratch/pool.cu" -ldl
    expect 1 timeout 300 "$racetape" check -o run --leaks -- ./pool
    same "the hazards of the pool" "$(ask run/run.db "SELECT class, w.variable FROM hazards h
        JOIN witnesses w ON hazard = h.id WHERE line1 != 12 ORDER BY class" | xargs)" \
        'bounds,suballocation at pool.cu:12 leak,allocation at pool.cu:5'
}

checks=(check_nvtx)
for mode in native expandable; do
    checks+=("check_mode $mode bounds:overrun:tensor bounds:store_late:freed_tensor uninit:accumulate:tensor")
done
for mode in async uncached pluggable; do
    checks+=("check_mode $mode bounds:overrun:tensor uninit:accumulate:tensor")
done
! python3 -c 'import cupy' 2>/dev/null || checks+=("check_mode cupy bounds:add:array uninit:add:array")
AT_ONCE=${AT_ONCE:-6} side_by_side "${checks[@]}"
