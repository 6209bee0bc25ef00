#!/bin/bash
# The recorder follows stand-ins for PyTorch's allocators, and leaves alone what it does not know.
# shellcheck source=tests/allocators/mocked.sh
. "$(dirname "$0")/mocked.sh"

# build FLAG...
build() {
    local part libraries=()
    for part in c10 c10_cuda torch_cpu torch_cuda; do
        compile "${CXX:-c++}" -std=c++17 -shared -D"${part^^}" -o "lib$part.so" "$@" \
            "$tests/allocators/mock_torch.cpp" -L. "${libraries[@]}"
        libraries+=("-l$part")
    done
}

cat >train.py <<'END'
import ctypes, os, sys
torch = ctypes.CDLL(os.path.abspath("libtorch_cuda.so"))
@ctypes.CFUNCTYPE(None, *[ctypes.c_size_t] * 3)
def fill(*arguments):
    torch.mock_fill(*map(ctypes.c_size_t, arguments))
torch.run(sys.argv[1].encode(), fill)
END

# play MODE OUTPUT RECORDS
play() {
    record -- ./run python3 train.py "$1"
    same "what the program prints in the mode $1" "$(<out)" "$2"
    same "the records of the mode $1" "$(records)" "$3"
}

followed='torch:followed pinned:followed'
rest='torch:new@512+200+312 torch:free@512 torch:new@512+512+0 torch:free@512 torch:free@0'
build -Wl,-z,now,-z,relro
play pinned 11 "$followed pinned:new@h+100+0 pinned:free@h"
play pluggable 0 "$followed torch:new@0+100+0 torch:free@0"
play late 512 "$followed torch:new@0+512+0 $rest"
play native 512 "$followed torch:new@0+100+412 $rest"
expect 0 "$racetape" analyze tape -o db
expect 1 "$racetape" report db
has out 'cause +missing record_stream'
has out 'memory +tensor at train.py:6, byte 0 of 200,'
expect 0 "$racetape" explain db 1
has out '^Fix: call record_stream on the tensor made at line 6 '

# A program in C binds functions when they are first called.
build -DOTHER_LAYOUT -Wl,-z,lazy
echo 'void run(), mock_fill(); int main(void) { run("native", mock_fill); }' >train.c
compile "${CC:-cc}" -std=c11 -o train train.c -L. -ltorch_cuda
record -- ./run ./train
same "what the program prints" "$(<out)" 512
same "the records of an unknown layout" "$(records)" \
    "torch:followed torch:new@0+512+0 ${rest/200+312/512+0}"
