#!/bin/bash
# A cut or damaged trace gives what can be read and a message, never a crash or a clean report.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

fresh_copy() {
    rm -rf bad.tape && cp -r "$tests/samples/$1.tape" bad.tape && chmod -R u+w bad.tape
    segment=$(echo bad.tape/process-*/000000.seg)
}

# The fixed build must never show a hazard.
expect_incomplete() {
    expect 3 "$racetape" verify bad.tape
    has err 'not whole'
    expect 3 "$racetape" info bad.tape
    expect 3 "$racetape" dump bad.tape
    expect 0 "$racetape" analyze bad.tape -o bad.db --force
    has err 'not whole'
    expect 3 "$racetape" report bad.db --allow-unchecked
    has out 'The trace is not whole'
}

sample=read_beside_float_atomic.fixed
fresh_copy $sample
size=$(wc -c <"$segment")
for offset in 0 9 $(seq 30 $((size / 12)) "$size") $((size - 1)); do
    fresh_copy $sample
    truncate -s "$offset" "$segment"
    expect_incomplete
    fresh_copy $sample
    overwrite "$segment" "$offset" damage
    expect_incomplete
done

for lost in 'process-*' run; do
    fresh_copy $sample
    # shellcheck disable=SC2086
    rm -r bad.tape/$lost
    expect_incomplete
done

fresh_copy blocks_write_back
truncate -s -1 "$segment"
expect 0 "$racetape" analyze bad.tape -o bad.db --force
expect 1 "$racetape" report bad.db
has out '^Summary: 1 error.*not whole'

fresh_copy $sample
touch bad.tape/.DS_Store bad.tape/run/._000000.seg bad.tape/README
expect 0 "$racetape" verify bad.tape/
