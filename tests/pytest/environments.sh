#!/bin/bash
# The launcher finds the Sanitizer library and ptxas in NVIDIA's wheels and in conda environments.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
build=$(dirname "$racetape")
[ -x "$build/racetape-record" ] || skip "this racetape has no recorder"
fake_gpu
here=$(pwd -P)
wheels=lib/python3.12/site-packages/nvidia/cu$(sed -n 's/^CUDA_MAJOR = //p' "$build/Makefile")
printenv=$(command -v printenv)

# toolkit ROOT LIBRARY_DIRECTORY
toolkit() {
    install -D /dev/null "$1/$2/libsanitizer-public.so"
    install -D /dev/null "$1/bin/ptxas"
}

# finds ROOT LIBRARY_DIRECTORY [VARIABLE=VALUE...] LAUNCHER
finds() {
    expect 0 env -u RACETAPE_SANITIZER -u CUDA_HOME -u CUDA_PATH -u VIRTUAL_ENV -u CONDA_PREFIX \
        PATH=/nowhere "${@:3}" -fo run.tape -- "$printenv" RACETAPE_SANITIZER RACETAPE_PTXAS
    same "what is found with ${*:3}" "$(<out)" \
        "$here/$1/$2/libsanitizer-public.so"$'\n'"$here/$1/bin/ptxas"
}

venv='my [venv]'
toolkit "$venv/$wheels" lib
toolkit conda compute-sanitizer
toolkit system compute-sanitizer
finds "$venv/$wheels" lib VIRTUAL_ENV="$here/$venv" "$build/racetape-record"
finds conda compute-sanitizer CONDA_PREFIX="$here/conda" "$build/racetape-record"
finds system compute-sanitizer CUDA_HOME=system VIRTUAL_ENV="$venv" "$build/racetape-record"
finds "$venv/$wheels" lib CUDA_HOME="$venv/$wheels" "$build/racetape-record"

# A virtual environment that shares the packages of the one that it was made from.
install -D /dev/null conda/bin/python3
mkdir -p sharing/bin && ln -s ../../conda/bin/python3 sharing/bin
finds conda compute-sanitizer PATH="$here/sharing/bin" "$build/racetape-record"

# The environment that racetape is installed in comes first, and need not be active.
for prefix in "$venv" conda; do
    install -D -t "$prefix/lib/racetape" "$build"/racetape-{record,{inject,nvtx,preload}.so}
done
finds "$venv/$wheels" lib CUDA_HOME=system "$venv/lib/racetape/racetape-record"
finds conda compute-sanitizer CUDA_HOME=system conda/lib/racetape/racetape-record

# What lies above a build tree is not trusted.
mv conda/lib/racetape conda/lib/build
finds system compute-sanitizer CUDA_HOME=system conda/lib/build/racetape-record
