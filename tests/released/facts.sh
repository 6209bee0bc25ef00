# shellcheck shell=bash
# Functions that print what the commands find in a file: rows, counts and exit statuses, but no
# wording. The files in expected/ are what they printed with racetape 0.1.0.
# shellcheck source=tests/support/shell.sh
. "$(dirname "${BASH_SOURCE[0]}")/../support/shell.sh"
fixtures=$tests/released/fixtures

# holds FILE FUNCTION [ARGUMENT...]: the function prints what expected/FILE has.
holds() {
    "${@:2}" >facts
    diff "$tests/released/expected/$1" facts >difference || fail "${*:2}:"$'\n'"$(cat difference)"
}

# unpack NAME [TARGET]
unpack() {
    gzip -dc "$fixtures/$1.gz" >"${2:-$1}" || fail "cannot unpack $1"
}

# run COMMAND [ARGUMENT...]: prints racetape's exit status, and leaves its output in the file out.
run() {
    "$racetape" "$@" >out 2>err
    echo "$1 exits with $?"
}

trace_facts() {
    run verify "$1"
    run info "$1"
    grep -E '^(inline|binary) +[0-9]' out | tr -s ' '
    run dump "$1"
    awk '{ count[$1]++ } END { for (kind in count) print count[kind], kind }' out | LC_ALL=C sort -k 2
    echo "the checksum of the events: $(grep '^  ' out | cksum)"
}

# The columns are named, since a view may get more of them.
view_queries=(
    'command, exit_status, errors, warnings, infos, kernels, launches, unchecked_kernels, whole,
        selection, left_out_launches, stopped_at_limit, timed_out FROM summary'
    'name, engine FROM kernels'
    'kernel, launches, recorded, in_part, left_out FROM coverage'
    'kernel, launches, nanoseconds FROM kernel_times'
    'id, fingerprint, class, kind, space, severity, kernel, file1, line1, file2, line2, occurrences,
        samples FROM hazards'
    'hazard, between_what, launch, address, offset, size, same_values, value1, value2 FROM witnesses'
    'witness, side, role, line, block, thread, launch FROM witness_sides'
    'hazard, remedy, outcome FROM explanations'
    'hazard, count(*) FROM timelines GROUP BY hazard'
    'count(*) FROM excerpts'
)

database_facts() {
    local query id
    for query in "${view_queries[@]}"; do
        run query "$1" "SELECT $query" --format csv
        cat out
    done
    run report "$1"
    grep -Eo '^#[0-9]+ (error|warning)' out
    run report "$1" --format json
    jq -c '.hazards[] | [.fingerprint, .severity, .line1, .line2, (.witnesses | length)]' out
    run report "$1" --format sarif
    jq -c '.runs[0].results[] | [.partialFingerprints["racetape/v1"], .ruleId, .level]' out
    run report "$1" --format html
    grep -o '"fingerprint":"[0-9a-f]*"' out
    for id in $(ask "$1" 'SELECT id FROM hazards'); do
        run explain "$1" "$id"
        grep -Eo '\.cu:[0-9]+' out | LC_ALL=C sort -u | xargs
    done
    run suppress "$1" all --reason accepted
    grep -o '^fingerprint=[0-9a-f]*' out
    mv out all.supp
    run report "$1" --suppressions all.supp
}

# comparison_facts OLD NEW
comparison_facts() {
    run diff "$1" "$2"
    run diff "$1" "$2" --format json
    jq -c '.summary | {new, fixed, unchanged}' out
    run report "$2" --baseline "$1"
}

profile_facts() {
    run profile --show "$1"
    grep -E '^ +[0-9].*\.cu:[0-9]+$' out | tr -s ' '
    run record -o profiled.tape --force --profile "$1" --budget 3x -- true
    run dump profiled.tape
    grep -E '^(timing|samples) ' out
}
