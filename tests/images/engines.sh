#!/bin/bash
# --engine and the search for ptxas, with a fake driver; then the engines in info and the database.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
helpers=$(dirname "$racetape")/tests
[ -x "$helpers/images/write_kernels" ] || skip "this racetape has no recorder"

for place in toolkit home path listed; do
    mkdir -p $place/bin && printf '#!/bin/sh\n' >$place/bin/ptxas && chmod +x $place/bin/ptxas
done
mkdir toolkit/compute-sanitizer && touch toolkit/compute-sanitizer/libsanitizer-public.so
export FAKE_GPU=1 RACETAPE_SANITIZER=$scratch/toolkit CUDA_HOME=home CUDA_PATH=path TMPDIR=$scratch
export LD_LIBRARY_PATH=$helpers/recorder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} PATH=$scratch/listed/bin:$PATH
unset RACETAPE_PTXAS
here=$(realpath .)
# shellcheck disable=SC2016
show='echo "$RACETAPE_ENGINE ${RACETAPE_PTXAS-none}"'

# passes SETTINGS OPTION...
passes() {
    expect 0 "$racetape" record -o run.tape --force "${@:2}" -- sh -c "$show"
    same "the settings of '${*:2}'" "$(cat out)" "$1"
}

passes "inline $here/toolkit/bin/ptxas" --engine INLINE
RACETAPE_PTXAS=home/bin/ptxas passes "binary none" --engine Binary
RACETAPE_PTXAS=home/bin/ptxas passes "auto $here/home/bin/ptxas" --engine=auto
expect 3 "$racetape" check --engine Inline -- sh -c "$show"
has out "^inline $here/toolkit/bin/ptxas$"
for place in toolkit home path listed; do
    RACETAPE_ENGINE=binary passes "auto $here/$place/bin/ptxas"
    rm $place/bin/ptxas
done

export RACETAPE_PTXAS=$scratch/home/bin
passes "auto none"
has err 'cannot find ptxas at .*home/bin, so the binary engine'
expect 125 "$racetape" record -o never.tape --engine inline -- true
has err 'cannot find ptxas.*--engine inline needs. Install'
expect 2 "$racetape" check --engine inline -- true
for engine in '' in fast; do
    expect 125 "$racetape" record -o never.tape --engine "$engine" -- true
    expect 2 "$racetape" check --engine "$engine" -- true
    has err "takes auto, inline or binary, not '$engine'"
done
[ ! -e never.tape ] || fail "a run that never started left a trace"

expect 0 "$helpers/images/write_kernels" run.tape fast 2 '' slow 1 $'no \e[2JPTX' old 1 '' \
    twice 2 '' twice 1 'first' twice 1 'second' lost 0 ''
"$racetape" info run.tape 2>/dev/null | sed -n '/^Engine/,$p' | grep -v unchecked: >kernels
same "the kernels in info" "$(cat kernels)" 'Engine   Launches    Warp events  Kernel
inline          1              0  fast
binary          1              0  slow
                                    not inline: no \x1b[2JPTX
binary          1              0  old
inline          1              0  twice
binary          1              0  twice
                                    not inline: first
binary          1              0  twice
                                    not inline: second
?               1              0  lost'
expect 0 "$racetape" analyze run.tape -o run.db
same "the kernels in the database" "$(ask run.db 'SELECT name, engine, engine_reason FROM kernels')" \
    $'fast,inline,\nslow,binary,no \e[2JPTX\nold,binary,\ntwice,both,first\nlost,,'
