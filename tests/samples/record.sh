#!/bin/bash
# Records the samples in this directory again; `make samples` runs it.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
need_gpu
build_programs cases predicted stores workloads || exit 1
samples=$tests/samples

# record NAME ENGINE COMMAND...
record() {
    local tape
    tape=$scratch/$(sample_of "$1" "$2").tape
    expect 0 env -C "$programs" timeout 300 "$racetape" record --engine "$2" -o "$tape" -- "${@:3}"
    expect 0 "$racetape" verify "$tape"
}

for build in $(case_builds); do
    for engine in $(engines_of_case "$build"); do
        record "$build" "$engine" "./$build"
    done
done
record slab100 binary ./workloads slab 100
record slab100 inline ./workloads slab 100
record predicted inline ./predicted plane 1
mkdir values
for engine in inline binary; do
    expect 1 timeout 60 "$racetape" check --engine $engine -f -o first -- "$programs/stores"
    expect 0 timeout 60 "$racetape" record --engine $engine --values-at first/run.db \
        -o values/$engine.tape -- "$programs/stores"
done
[ "$failures" = 0 ] && rm -rf "${samples:?}"/{*.tape,values} && mv ./*.tape values "$samples"
