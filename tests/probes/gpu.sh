#!/bin/bash
# --values-at, --digests and confirm, with both engines.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/probes/marks.sh
. "$tests/probes/marks.sh"
need_gpu_alone # Another process on the GPU would outlast the delays.
build_programs stores stores.bare pipeline blocks_write_back loop_carried_scalar ||
    fail "cannot build the programs"

# check STATUS DIRECTORY ARGUMENT...
check() {
    expect "$1" timeout 60 "$racetape" check --engine "$engine" -f -o "${@:2}"
}

values() {
    check 1 plain -- "$programs/stores"
    expect 0 timeout 60 "$racetape" record --engine "$engine" --pool 64K --values-at plain/run.db \
        -f -o values.tape -- "$programs/stores"
    expect 0 "$racetape" analyze values.tape -f -o values.db
    expect_marks values.db
    check 1 bare -- "$programs/stores.bare"
    check 1 compared --show-infos --values-at bare/run.db -- "$programs/stores.bare"
    has out '^  values +always the same'
    has out '^  values +differ'
}

# differs PATTERN WORD...: from the plain pipeline.
differs() {
    check 0 second --digests --pool 64K -- "$programs/pipeline" "${@:2}"
    expect 0 "$racetape" diff first/run.db second/run.db
    has out "$1"
}

digests() {
    check 0 first --digests -- "$programs/pipeline"
    differs '^Digests: 5 launches stored the same, 0 did not$' moved
    differs '^Digests: 5 launches stored the same, 0 did not$' graph
    differs '^The runs part at launch 3, which stored other values' moved other
    has out 'launched +main at .*pipeline.cu'
    differs '^The runs part at launch 4, which stored the same values at other offsets' rotated
}

# confirms STATUS RESULTS PROGRAM...: its first hazard.
confirms() {
    check 1 race -- "$programs/$3" "${@:4}"
    expect "$1" timeout 60 "$racetape" confirm --engine "$engine" race/run.db 1 -- "$programs/$3" "${@:4}"
    has out '^Order: +flipped'
    has out "^Results: +$2"
}

confirm() {
    confirms 1 'changed: launch 1, of deposit' blocks_write_back
    confirms 1 'changed: launch 1, of iterate' stores flip
    confirms 1 'changed: launch 1, of iterate' stores.bare flip
    confirms 0 unchanged loop_carried_scalar # Its scales are all 0.
    confirms 1 'changed: the order decides' stores overwrite
    confirms 1 'changed: launch 2, of pass_on' stores streams
}

for engine in ${ENGINES:-inline binary}; do
    for part in ${PARTS:-values digests confirm}; do
        case $part in
        values) values ;;
        digests) digests ;;
        confirm) confirm ;;
        *) fail "there is no part '$part'" ;;
        esac
    done
done
