#!/bin/bash
# The PTX of every test program, and of CUB's device algorithms, is rewritten, and ptxas takes it for
# each GPU that the original is for. It takes minutes; `make check-ptx` runs it.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
rewrite=$(dirname "$racetape")/tests/ptx/rewrite
[ -x "$rewrite" ] || skip "this racetape has no recorder"
nvcc=${NVCC:-nvcc}
gpus=$("$nvcc" --list-gpu-code | sed -n 's/^sm_//p' | sort -n | awk '$1 >= 75' | xargs)

# assemble NAME GPU OPTION...
assemble() {
    "$nvcc" -cubin -arch="sm_$2" "${@:3}" "$1.ptx" -o "$1.$2.cubin" 2>"$1.log" ||
        echo "ptxas refuses $1 for sm_$2: $(head -n 2 "$1.log")"
}

# try SOURCE FIRST_GPU OPTION: the oldest GPU that it builds for gets optimised code, and all later
# ones a quick build.
try() {
    local name oldest
    name=$(basename "$1" .cu)$2$3
    for oldest in "$2" 80 90 90a ''; do
        "$nvcc" -cubin -std=c++17 -lineinfo -I"$tests/../include" -arch="sm_$oldest" "$3" "$1" -o "$name.cubin" \
            --keep --keep-dir "$(mkdir -p "$name.d" && echo "$name.d")" 2>/dev/null && break
    done
    "$rewrite" "$name".d/*.ptx "$name.cubin" >"$name.ptx" 2>"$name.log" ||
        echo "$name: $(tail -n 1 "$name.log")"
    assemble "$name" "$oldest"
    [ "$oldest" != 90a ] && [ "$3" != -DFIXED ] || return 0
    for gpu in $gpus; do
        [ "$gpu" -le "$oldest" ] || assemble "$name" "$gpu" -Xptxas --Ofast-compile=max
    done
}
export -f assemble try
export nvcc rewrite gpus tests

{
    echo "$tests/gpu/libraries.cu" 75 -O3
    echo "$tests/bench/workloads.cu" 90 -O3
    echo "$tests/cases/lock_missing_release.cu" 75 -G
    for source in "$tests"/{cases,gpu,bench}/*.cu; do
        # Launches from the GPU and alloca stay with the binary engine.
        [[ $source != */unchecked.cu && $source != *_alloca_* ]] || continue
        [[ $source = */libraries.cu ]] || echo "$source" 75 -O3
        ! grep -q FIXED "$source" || echo "$source" 75 -DFIXED
    done
} | xargs -L 1 -P "$(nproc)" bash -c 'try "$@"' - >problems
same "what went wrong" "$(cat problems)" ""
[ "$(find . -maxdepth 1 -name '*.120.cubin' | wc -l)" -gt 100 ] || fail "too few programs were built"

# The runtime as a library.
"$nvcc" -ptx -arch=sm_75 -lineinfo "$tests/ptx/linking.cu" -o linking.ptx
"$rewrite" -l library.ptx -e linked_with_calls linking.ptx >caller.ptx 2>/dev/null
for gpu in $gpus 90a; do
    XDG_CACHE_HOME=$scratch expect 0 "${rewrite%/ptx/*}/images/assemble" -L library.ptx \
        "$(toolkit_ptxas)" caller.ptx "sm_$gpu"
done

# See disguise_bit_tests in recorder/code/rewrite/rewrite.c.
nvdisasm workloads90-O3.90.cubin >workloads.sass
has workloads.sass 'WARPSYNC.COLLECTIVE'
same "the loads of all predicates at once" "$(grep -c 'R2P PR, .*0x[4-7][0-9a-f] ' workloads.sass)" 0
