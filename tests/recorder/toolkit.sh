#!/bin/bash
# configure finds the toolkit behind an nvcc that is a wrapper script.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
[ -x "$(dirname "$racetape")/racetape-record" ] || skip "this racetape has no recorder"

configured() {
    sed -n "s/^$2 = //p" "$1/Makefile"
}

build=$(dirname "$racetape")
[ ! "$build" -ef "$tests/.." ] || skip "a source tree that is built in place cannot be configured again"
mkdir bin
printf '#!/bin/sh\nexec "%s" "$@"\n' "$(configured "$build" NVCC)" >bin/nvcc
chmod +x bin/nvcc
NVCC=$scratch/bin/nvcc expect 0 "$tests/../configure" --enable-recorder \
    --with-sanitizer="$(configured "$build" SANITIZER_DIR)"
same "the toolkit's headers" "$(configured . CUDA_INCLUDE)" "$(configured "$build" CUDA_INCLUDE)"
