# shellcheck shell=bash disable=SC2154
# For scripts that hold --repeats native and --repeats record against each other.

errors_and_warnings() {
    ask "$1" "SELECT class, kind, space, severity, function1, line1, function2, line2 FROM hazards
        WHERE severity != 'info' ORDER BY 1, 2, 3, 4, 5, 6, 7, 8"
}

# same_in_mode MODE RUN ENGINE COMMAND...: RUN is the output directory of a check of that command in
# $programs, in the other mode. A run that launches each kernel once cannot have repeats.
same_in_mode() {
    [ "$(ask "$2/run.db" 'SELECT launches > kernels FROM summary')" = 1 ] || return 0
    env -C "$programs" timeout 60 "$racetape" check --repeats "$1" --engine "$3" \
        -o "$PWD/$2.$1" -- "${@:4}" >out 2>err
    [ "$1" = native ] || same "the repeats of $2 with --repeats $1" \
        "$(ask "$2.$1/run.db" 'SELECT launches_repeated FROM summary')" 0
    same "what $2 finds with --repeats $1" "$(errors_and_warnings "$2.$1/run.db")" \
        "$(errors_and_warnings "$2/run.db")"
}
