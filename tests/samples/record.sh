#!/bin/bash
# Records the samples in this directory again; `make samples` runs it.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
need_gpu
build_programs cases workloads || exit 1
samples=$tests/samples

# record NAME COMMAND...
record() {
    expect 0 env -C "$programs" timeout 300 "$racetape" record -o "$scratch/$1.tape" -- "${@:2}"
    expect 0 "$racetape" verify "$1.tape"
}

for build in $(case_builds); do
    record "$build" "./$build"
done
record slab100 ./workloads slab 100
[ "$failures" = 0 ] && rm -rf "$samples"/*.tape && mv ./*.tape "$samples"
