#!/bin/bash
# Dropping redundant accesses makes a trace smaller, and changes no row.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/gpu/both_modes.sh
. "$tests/gpu/both_modes.sh"
need_gpu
builds=({bounds_gather_into_neighbour,gather_from_own_output,gather_stream_overwrites_later}{,.fixed}
    {histogram_block_scope,uninit_gather_second_launch,uninit_histogram_bin}{,.fixed})
build_programs "${builds[@]}"

# check_into DIRECTORY BUILD: prints the events of the trace.
check_into() {
    env -C "$programs" timeout 60 "$racetape" check --engine inline --repeats record \
        -o "$PWD/$1" -- "./$2" >out 2>err
    "$racetape" info "$1/run.tape" | awk '/^ *inline / { sum += $3 } END { print sum }'
}

compare() {
    local some all
    some=$(check_into some "$1")
    all=$(RACETAPE_TEST_LOG_ALL=1 check_into all "$1")
    expect_verdict "$1" some/run.db
    same "the rows of $1" "$(errors_and_warnings some/run.db)" "$(errors_and_warnings all/run.db)"
    ((some < all)) || fail "the trace of $1 has $some events, and $all with all accesses"
}

AT_ONCE=${AT_ONCE:-8} side_by_side "${builds[@]/#/compare }"
