#!/bin/bash
# In each mode of PyTorch's allocator, and in CuPy's pool, exactly the program's faults are found.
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
        replace(substr(variable, 1, instr(variable, ' at allocators.py') - 1), ' ', '_') AS found
        FROM hazards h JOIN witnesses w ON hazard = h.id WHERE h.severity != 'info' ORDER BY found" | xargs)" \
        "${*:2}"
    same "the gaps in the mode $1" \
        "$(ask run/run.db "SELECT count(*) FROM unchecked WHERE reason GLOB '*allocator*'")" 0
}

checks=()
for mode in native expandable; do
    checks+=("check_mode $mode bounds:overrun:tensor bounds:store_late:freed_tensor uninit:accumulate:tensor")
done
for mode in async uncached pluggable; do
    checks+=("check_mode $mode bounds:overrun:tensor uninit:accumulate:tensor")
done
! python3 -c 'import cupy' 2>/dev/null || checks+=("check_mode cupy bounds:add:array uninit:add:array")
AT_ONCE=${AT_ONCE:-6} side_by_side "${checks[@]}"
