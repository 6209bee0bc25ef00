"""allocators.py MODE: correct work in one of PyTorch's modes or in CuPy, and then its faults."""
import os
import sys

MODE = sys.argv[1]
os.environ.update({
    "expandable": {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"},
    "async": {"PYTORCH_CUDA_ALLOC_CONF": "backend:cudaMallocAsync"},
    "uncached": {"PYTORCH_NO_CUDA_MEMORY_CACHING": "1"},
}.get(MODE, {}))

if MODE == "cupy":
    import cupy

    add = cupy.RawKernel(
        'extern "C" __global__ void add(float *p, int n) {'
        " if (threadIdx.x < n) atomicAdd(p + threadIdx.x, 1); }", "add")
    kept = cupy.sort(cupy.arange(1000, dtype="f4")).cumsum()
    short = cupy.zeros(100, "f4")
    add((1,), (128,), (short, cupy.int32(100)))
    add((1,), (128,), (short, cupy.int32(101)))
    del short
    blank = cupy.empty(100, "f4")
    add((1,), (128,), (blank, cupy.int32(100)))
    cupy.cuda.Device().synchronize()
    sys.exit()

import torch  # noqa: E402
import triton  # noqa: E402
import triton.language as tl  # noqa: E402


@triton.jit
def add(data, n):
    at = tl.arange(0, 128)
    tl.atomic_add(data + at, 1.0, mask=at < n)


@triton.jit
def overrun(data):
    tl.store(data + tl.arange(0, 128), 1.0)


@triton.jit
def accumulate(data):
    tl.atomic_add(data + tl.arange(0, 64), 1.0)


@triton.jit
def store_late(address):
    tl.store(address.to(tl.pointer_type(tl.float32)), 1.0)


if MODE == "pluggable":
    torch.cuda.memory.change_current_allocator(
        torch.cuda.memory.CUDAPluggableAllocator(sys.argv[2], "allocate", "release"))

x = torch.randn(33, 33, device="cuda")
add[(1,)]((x @ x).sort().values[1:].cumsum(0), 100)
grown = torch.empty(0, device="cuda").resize_(100).zero_()
add[(1,)](grown, 100)
add[(1,)](torch.ones(100).pin_memory().to("cuda", non_blocking=True), 100)

if MODE == "native":
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = (grown + 1) * 2
        add[(1,)](result + 1, 100)
    graph.replay()
    add[(1,)](result, 100)

torch.cuda.synchronize()
with torch.cuda.stream(torch.cuda.Stream()):  # It has a heap of its own.
    overrun[(1,)](torch.zeros(100, device="cuda"))
    accumulate[(1,)](torch.empty(64, device="cuda"))
    if MODE in ("native", "expandable"):
        store_late[(1,)](torch.zeros(8, device="cuda").data_ptr())
torch.cuda.synchronize()
