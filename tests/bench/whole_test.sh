#!/bin/bash
# The driver of the benchmark, with stand-ins for the GPU, the tools and the programs.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

# stand_in PATH SCRIPT
stand_in() {
    mkdir -p "$(dirname "$1")"
    printf '#!/bin/bash\n%s\n' "$2" >"$1"
    chmod +x "$1"
}

# shellcheck disable=SC2016
{
    stand_in tools/nvidia-smi 'echo a GPU'
    stand_in tools/compute-sanitizer 'echo "racecheck $*" >>"$CALLS"'
    stand_in tools/racetape '[ "$1" = check ] || exit 0
        echo "$* [$(ls "$XDG_CACHE_HOME/racetape" 2>/dev/null)]" >>"$CALLS"
        mkdir -p "$XDG_CACHE_HOME/racetape/module"
        until [ "$1" = -- ]; do shift; done
        echo "Coverage: all of it"
        CHECKED=1 "${@:2}"'
    stand_in built/tiny 'exit ${CHECKED:-0}'
    stand_in built/solver 'echo "step $((1 + 6 * ${CHECKED:-0})).0"'
    stand_in 'list/their files/racy' 'exit ${CHECKED:-0}'
    stand_in list/slow '[ -z "$CHECKED" ] || { sleep 600 & echo $! >"$CALLS.pid"; wait; }'
}
cat >list/commands <<'END'
# A comment.
racy 'their files' ./racy 'two words'
slow . ./slow
broken . false
END
export PATH=$scratch/tools:$PATH CALLS=$scratch/calls
bench=(python3 "$tests/bench/whole.py" --racetape tools/racetape --programs built --prebuilt
    --commands list/commands)

expect 0 "${bench[@]}" --scale 5 --runs 2 --options= --options='--engine binary' --logs logs solver
same "the calls" "$(uniq -c calls | xargs)" \
    '2 check -- ./solver 5 [] 2 check --engine binary -- ./solver 5 []'
has out '^solver .* 7\.0 +0  check --engine binary; all of it$'
has out '^check: [0-9.]+ x native in the geometric mean of 1; the worst is solver'
has logs/solver.check-engine-binary.log '^step 7'

# Others' programs may have hazards, and ours have none.
expect 0 "${bench[@]}" --racecheck racy
has calls '^racecheck --tool racecheck ./racy two words$'
expect 1 "${bench[@]}" tiny broken suite solver
has out '^tiny: check ended with status 1'
has out '^broken: the native run ended with status 1'
has out '^suite: the native run ended with status 127'
has out 'geometric mean of 1;'

is_gone() {
    ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}
expect 0 "${bench[@]}" --timeout 3 slow solver
has out '^slow .* >[0-9.]+ +- +-  check'
has out '^check: >.* mean of 2;'
await is_gone "$(<calls.pid)"
expect 0 "${bench[@]}" --deadline 3 slow solver racy
has out '^left out at the deadline: solver racy$'

expect 2 "${bench[@]}" nothing
has err "there is no program 'nothing'"
echo 'lonely .' >>list/commands
expect 2 "${bench[@]}"
has err 'is not NAME DIRECTORY COMMAND'
