#!/bin/bash
# The recordings of tests/gpu/host_calls.cu get their verdicts, also without reuse and from shards.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/host_calls.sh
. "$tests/support/host_calls.sh"

analyze_scenario() {
    local sample=$tests/samples/calls/$2.$1
    mkdir fixed faulty
    expect 0 "$racetape" analyze "$sample.fixed.tape" -o fixed/run.db
    expect 0 "$racetape" analyze "$sample.tape" -o faulty/run.db
    expect_scenario "$@"
    RACETAPE_TEST_NO_REUSE=1 expect 0 "$racetape" analyze "$sample.tape" -o afresh.db
    cmp faulty/run.db afresh.db || fail "the reuse of results changes the database of $2"
    expect 0 "$racetape" analyze "$sample.tape" -o first.db --shard 1/2
    expect 0 "$racetape" analyze "$sample.tape" -o second.db --shard 2/2
    expect 0 "$racetape" merge -o merged.db first.db second.db
    cmp faulty/run.db merged.db || fail "the shards of $2 give another database"
}

AT_ONCE=2 side_by_side "${scenarios[@]/#/analyze_scenario }"
