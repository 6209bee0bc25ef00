#!/bin/bash
# Records the samples in this directory again; `make samples` runs it.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
need_gpu
build_programs predicted stores workloads || exit 1
samples=$tests/samples

# record NAME ENGINE COMMAND...
record() {
    local tape
    tape=$scratch/$(sample_of "$1" "$2").tape
    expect 0 env -C "$programs" timeout 300 "$racetape" record --repeats record --engine "$2" \
        -o "$tape" -- "${@:3}"
    expect 0 "$racetape" verify "$tape"
}

SAMPLES=$scratch "$tests/gpu/cases.sh" || fail "a case has the wrong verdict"
mkdir calls
SAMPLES=$scratch/calls "$tests/gpu/host_calls.sh" || fail "a scenario has the wrong verdict"
record slab100 binary ./workloads slab 100
record slab100 inline ./workloads slab 100
record predicted inline ./predicted plane 1
mkdir values
for engine in inline binary; do
    expect 1 timeout 60 "$racetape" check --engine $engine -f -o first -- "$programs/stores"
    expect 0 timeout 60 "$racetape" record --engine $engine --values-at first/run.db \
        -o values/$engine.tape -- "$programs/stores"
done
"$samples/stamp.sh" >stamp || fail "cannot hash the sources"
! has_failed && rm -rf "${samples:?}"/{*.tape,calls,values} && mv ./*.tape calls values stamp "$samples"
