#!/bin/bash
# compile_with.sh BUILD SANITIZER_DIR: compiles the recorder against other headers of the Sanitizer
# API than BUILD was configured with, and its device code for one GPU. It leaves BUILD as it is.
set -euo pipefail
build=$(realpath "$1")
includes=(-isystem "$(realpath "$2")/include" -I. -Iinclude)
cd "$(dirname "$0")/../.."

configured() {
    sed -n "s/^$1 = //p" "$build/Makefile"
}

"${CC:-cc}" -fsyntax-only -std=c11 -Wall -Wextra -Wno-missing-field-initializers -Werror \
    -include "$build/config.h" -I"$build" "${includes[@]}" -idirafter "$(configured CUDA_INCLUDE)" \
    recorder/{transport,engines,intercept}/*.c
"$(configured NVCC)" --ptx -arch=sm_90 --compile-as-tools-patch -Werror all-warnings \
    "${includes[@]}" -o /dev/null recorder/device/patches.cu
