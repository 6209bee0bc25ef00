#!/bin/bash
# Wrong usage, and output that exists already or cannot be written.
# shellcheck source=tests/support/databases.sh
. "$(dirname "$0")/../support/databases.sh"

racy=$tests/samples/blocks_write_back.tape
database racy blocks_write_back
database fixed blocks_write_back.fixed

expect 2 "$racetape" analyze "$racy" -o fixed.db
has err 'exists; --force'
expect 0 "$racetape" report fixed.db
expect 0 "$racetape" analyze "$racy" -o fixed.db --force
expect 1 "$racetape" report fixed.db
for words in '' frobnicate analyze "analyze x" 'analyze x -o y -j 0' 'report' 'report racy.db racy.db' \
    'report racy.db --format xml' 'report racy.db --force' check 'query racy.db'; do
    # shellcheck disable=SC2086
    expect 2 "$racetape" $words
    has err 'racetape'
done
expect 2 "$racetape" analyze "$racy" -o missing/run.db
has err 'cannot create missing/run.db: No such file'
"$racetape" report racy.db >/dev/full 2>err
same "the status with a full disk" $? 2
