#!/bin/bash
# The recorder follows a stand-in for CuPy's pool on all threads, if its signature is the known one.
# shellcheck source=tests/allocators/mocked.sh
. "$(dirname "$0")/mocked.sh"
export PYTHONPATH=$PWD/site-packages PYTHONDONTWRITEBYTECODE=1
cuda=site-packages/cupy/cuda
mkdir -p $cuda
compile "${CC:-cc}" -shared -o $cuda/memory.cpython-mock.so "$tests/allocators/mock_cupy.c"

cat >$cuda/memory_hook.py <<'END'
import collections, ctypes, sys, threading
local = threading.local()
def get_memory_hooks():
    return local.__dict__.setdefault("hooks", collections.OrderedDict())
question = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_int)(lambda _: hasattr(local, "hooks"))
signature = sys.argv[1].encode()
ctypes.pythonapi.PyCapsule_New.restype = ctypes.py_object
__pyx_capi__ = {"_has_memory_hooks": ctypes.pythonapi.PyCapsule_New(question, signature, None)}
END

cat >site-packages/cupy/__init__.py <<'END'
import ctypes
from cupy.cuda import memory_hook
pool = ctypes.PyDLL(__path__[0] + "/cuda/memory.cpython-mock.so")
pool.import_question(memory_hook.question)
pool.allocate.restype = ctypes.c_size_t
address = pool.allocate(512)
def tell(names, **facts):
    for name in names if pool.ask() else ():
        for hook in memory_hook.get_memory_hooks().values():
            getattr(hook, name)(device_id=0, mem_size=512, **facts)
def empty(size, at=address):
    tell(["malloc_preprocess", "alloc_preprocess", "alloc_postprocess"], size=size)
    tell(["malloc_postprocess"], size=size, mem_ptr=at)
def free():
    tell(["free_preprocess", "free_postprocess"], mem_ptr=address)
END

cat >job.py <<'END'
import concurrent.futures
with concurrent.futures.ThreadPoolExecutor(1) as worker:
    worker.submit(int).result()
    import cupy
    cupy.empty(100)
    worker.submit(cupy.free).result()
    worker.submit(cupy.empty, 200).result()
    cupy.empty(300, at=0)
END

read -ra pythons <<<"${PYTHONS:-python3}"
for python in "${pythons[@]}"; do
    record -- ./run "$python" job.py 'int (int __pyx_skip_dispatch)'
    same "the records under $python" "$(records)" \
        'cupy:followed cupy:new@0+100+412 cupy:free@0 cupy:new@0+200+312'
done
record -- ./run python3 job.py 'int (void)'
same "the records with an unknown signature" "$(records)" ''
