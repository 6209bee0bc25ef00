# shellcheck shell=bash
# Runs play.c under the real launcher, with a fake driver.
# shellcheck source=tests/support/shell.sh
. "$(dirname "${BASH_SOURCE[0]}")/../support/shell.sh"
build=$(dirname "$racetape")
[ -e "$build/tests/selection/play" ] || skip "this racetape has no recorder"
fake_gpu

# plays OUTPUT OPTIONS... -- STEPS...
plays() {
    local wanted=$1 options=()
    while shift && [ "$1" != -- ]; do options+=("$1"); done
    shift
    expect 0 "$racetape" record -fo run.tape "${options[@]}" -- "$build/tests/selection/play" "$@"
    same "the choice of ${options[*]} among $*" "$(cat out)" "$wanted"
}

# refused MESSAGE OPTIONS...
refused() {
    expect 125 "$racetape" record -o refused.tape "${@:2}" -- touch ran
    has err "$1"
    if [ -e ran ] || [ -e refused.tape ]; then fail "${*:2} started the program"; fi
    rm -rf ran refused.tape
}
