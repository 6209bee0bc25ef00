# shellcheck shell=bash disable=SC2154
# For scripts that hold --repeats native and --repeats record against each other.

errors_and_warnings() {
    ask "$1" "SELECT class, kind, space, severity, function1, line1, function2, line2 FROM hazards
        WHERE severity != 'info' ORDER BY 1, 2, 3, 4, 5, 6, 7, 8"
}

# same_when_recorded RUN ENGINE COMMAND...: RUN is the output directory of a check of that command
# in $programs. A run that launches each kernel once cannot have repeats.
same_when_recorded() {
    [ "$(ask "$1/run.db" 'SELECT launches > kernels FROM summary')" = 1 ] || return 0
    env -C "$programs" timeout 60 "$racetape" check --repeats record --engine "$2" \
        -o "$PWD/$1.all" -- "${@:3}" >out 2>err
    same "the repeats of $1 with --repeats record" \
        "$(ask "$1.all/run.db" 'SELECT launches_repeated FROM summary')" 0
    same "what $1 finds with --repeats record" "$(errors_and_warnings "$1.all/run.db")" \
        "$(errors_and_warnings "$1/run.db")"
}
