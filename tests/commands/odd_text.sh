#!/bin/bash
# Kernel names, paths and source stay text in every output. The trace is simulated.
# shellcheck source=tests/support/databases.sh
. "$(dirname "$0")/../support/databases.sh"

start=$'=HYPERLINK("x");\'); DROP TABLE findings; -- %s%n\\ \e[2J\xc2\x9b\x7f\xe2\x80\xae\n'
valid="${start}é"
odd=$start$'\xff\xf4\x90\x80\x80\xed\xa0\x80é\xc3'
database odd blocks_write_back kernel "$odd" source "$odd"
database plain loop_carried_scalar

# is_harmless STATUS ARGUMENT...: what racetape prints is UTF-8 without control characters.
is_harmless() {
    expect "$1" "$racetape" "${@:2}"
    has out HYPERLINK
    iconv -f UTF-8 -t UTF-16 out >/dev/null || fail "no UTF-8 from ${*:2}"
    same "the lines with controls from ${*:2}" \
        "$(LC_ALL=C grep -caP '[\x00-\x09\x0b-\x1f\x7f]|\xc2\x9b|\xe2\x80\xae' out)" 0
}

is_harmless 1 report odd.db
has out '^  kernel +=HYPERLINK.*%s%n\\ \\x1b\[2J\\x9b\\x7f\\u202e\\x0aé, launch 1'
is_harmless 0 diff odd.db plain.db --fail-on never
is_harmless 0 query odd.db 'SELECT * FROM hazards'
is_harmless 0 suppress odd.db 1 --reason "$odd"
same "the lines that suppress wrote" "$(wc -l <out)" 2

# keeps_text STATUS FILTER ARGUMENT...
keeps_text() {
    is_harmless "$1" "${@:3}"
    same "$2" "$(jq -r "[$2] | unique[]" out)" "$valid"
}
keeps_text 1 '.hazards[0] | .kernel, .file1, .witnesses[0].sides[0].source' report odd.db --format json
keeps_text 1 '.hazards[0] | .kernel, .file1' diff plain.db odd.db --format json
keeps_text 1 '.runs[0].results[0] | .properties.kernel, .locations[0].physicalLocation.region.snippet.text' \
    report odd.db --format sarif
[[ $(jq -r '.. | .uri? // empty' out | tr -d 'A-Za-z0-9%/:._~\n-') == '' ]] || fail "a URI is not encoded"
keeps_text 0 '.[] | .kernel, .file1' query odd.db 'SELECT * FROM hazards' --format json

same "the CSV" "$(ask odd.db 'SELECT name FROM kernels')" "\"'${valid//\"/\"\"}\""
same "the formulas" "$(ask odd.db "SELECT '+1', '-1', '@a', ' =1', 'a;=1', -1")" "'+1,'-1,'@a,' =1,\"a;=1\",-1"
