#!/bin/bash
# Both engines record just the chosen launches, blocks and space, and the program computes the same.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
need_gpu
build_programs filters pressure || fail "cannot build the programs"
"$programs/filters" stream >alone || fail "the program fails by itself"

# record MODE OPTION...: leaves the trace in $tape, and its text in the file text.
record() {
    tape=$engine.$((++runs)).tape
    expect 0 timeout 60 "$racetape" record --engine "$engine" "${@:2}" -o "$tape" -- "$programs/filters" "$1"
    same "the result of $engine $*" "$(cat out)" "$(cat alone)"
    "$racetape" dump "$tape" >text 2>err || fail "$engine $* is not whole: $(cat err)"
}

launch_field() {
    sed -n "s/^launch .* $1=\([0-9]*\).*/\1/p" text | tr -d '\n'
}

# with_events FIELD: the launches or blocks that have events.
with_events() {
    grep -B 1 '^  ' text | sed -n "s/^warp.* $1=\([0-9]*\) .*/\1/p" | sort -nu | xargs
}

spaces_with_races() {
    expect 0 "$racetape" analyze "$tape" -o "$tape.db"
    ask "$tape.db" "SELECT DISTINCT space FROM hazards WHERE severity = 'error' ORDER BY 1" | xargs
}

counts() {
    for mode in stream graph threads; do
        record $mode --launch-skip 5 --launch-count 2
        same "the omissions of $engine $mode" "$(launch_field omission)" 222220022222
        same "the launches with events of $engine $mode" "$(with_events launch)" "6 7"
        same "the races of $engine $mode" "$(spaces_with_races)" "global shared"
    done
}

names() {
    for mode in stream graph; do
        record $mode --kernel-name tidy --repeats record
        same "the omissions of $engine $mode by name" "$(launch_field omission)" 010101010101
        same "the launches with events of $engine $mode by name" "$(with_events launch)" "1 3 5 7 9 11"
        same "the races of $engine $mode in tidy" "$(spaces_with_races)" ""
    done
    record stream --kernel-name-exclude '*y'
    same "the omissions of $engine without a wanted kernel" "$(launch_field omission)" 111111111111
    same "the sites of $engine without a wanted kernel" "$(grep -c '^site' text)" 0
}

parts() {
    record stream --sample-blocks 5
    same "the block steps of $engine" "$(launch_field block_step)" 555555555555
    same "the sampled blocks of $engine" "$(with_events block)" "0 1 10 11 20"
    same "the races of $engine in a sample" "$(spaces_with_races)" "global shared"
    for space in shared global; do
        record stream --space $space
        same "the races of $engine in $space" "$(spaces_with_races)" $space
        has text '^  atomic global'
        has text '^  barrier'
    done
    same "the shared accesses of $engine" "$(grep -Ec '^  (read|write) shared' text)" 0
}

# The first kernel waits for the second.
handshake() {
    "$programs/pressure" handshake >greeting
    for skipped in 0 1; do
        tape=$engine.handshake$skipped.tape
        expect 0 timeout 60 "$racetape" record --engine "$engine" -s $skipped -c 1 -o "$tape" -- \
            "$programs/pressure" handshake
        same "the result of $tape" "$(cat out)" "$(cat greeting)"
        "$racetape" dump "$tape" >text 2>err || fail "$tape is not whole: $(cat err)"
    done
}

runs=0
for engine in ${ENGINES:-inline binary}; do
    for part in ${PARTS:-counts names parts handshake}; do
        case $part in
        counts) counts ;;
        names) names ;;
        parts) parts ;;
        handshake) handshake ;;
        *) fail "there is no part '$part'" ;;
        esac
    done
done
