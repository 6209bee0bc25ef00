#!/bin/bash
# The inline engine takes PTX in any wrapping, breaks no launch, and leaves the rest to the binary one.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
need_gpu
build_programs engines loop_carried_scalar.{virtual,older,real,compressed} || fail "cannot build the programs"

engines_of() {
    ask "$1/run.db" "SELECT DISTINCT engine FROM kernels"
}

"$programs/engines" limits >alone || fail "the launches fail by themselves"
expect 0 timeout 60 "$racetape" check --engine inline -o limits -- "$programs/engines" limits
has out "^$(cat alone)$"
same "the engine at the limits" "$(engines_of limits)" inline

for input in nvrtc_ptx nvrtc_cubin file; do
    expect 1 timeout 60 "$racetape" check --engine inline -o $input -- "$programs/engines" $input
    same "the engine of $input" "$(engines_of $input)" inline
    same "the lines of $input" "$(ask $input/run.db 'SELECT DISTINCT line1, line2 FROM hazards')" 2,3
done

for build in virtual:inline compressed:inline older:inline real:binary; do
    name=loop_carried_scalar.${build%:*}
    expect 1 timeout 60 "$racetape" check --engine inline -o "$name" -- "$programs/$name"
    same "the engine of $name" "$(engines_of "$name")" "${build#*:}"
done
expect 0 "$racetape" info loop_carried_scalar.real/run.tape
has out 'not inline: .*no PTX'

# By default a plain kernel starts on the binary engine, and moves on once that is slow.
for run in 1:binary 400:both; do
    name=slow.${run%:*}
    expect 1 timeout 60 "$racetape" check -o "$name" -- "$programs/engines" slow "${run%:*}"
    same "the engine of $name" "$(engines_of "$name")" "${run#*:}"
    same "the hazards of $name" "$(ask "$name/run.db" 'SELECT kind, occurrences FROM hazards')" \
        "WAW,${run%:*}"
done

printf '#!/bin/sh\necho "ptxas fatal : out of order" >&2\nexit 1\n' >ptxas
chmod +x ptxas
RACETAPE_PTXAS=$PWD/ptxas expect 1 timeout 60 "$racetape" check --engine inline -o broken -- \
    "$programs/loop_carried_scalar.compressed"
has err 'the binary engine records .*did not compile.*out of order'
expect_verdict loop_carried_scalar broken/run.db
