#!/bin/bash
# --max-size, --keep-last and a full disk, with processes that replay samples.
# shellcheck source=tests/storage/replaying.sh
. "$(dirname "$0")/replaying.sh"
use_fake_driver
racy=$(sample lock_missing_release)
limit=$((1 << 20))

# expect_size TRACE LEAST_PERCENT
expect_size() {
    local bytes
    bytes=$(bytes_in "$1")
    ((bytes <= limit && bytes >= limit * $2 / 100)) || fail "$1 has $bytes bytes"
    expect 0 "$racetape" verify "$1"
}

# shellcheck disable=SC2016
expect 7 "$racetape" record -o stop.tape --max-size 1M -- \
    sh -c 'for i in 1 2 3; do "$@" & done; wait; "$@"; exit 7' - "$replay" -s -r 1000000 "$racy"
same "the processes that ran on" "$(grep -c full out)" 4
same "the messages" "$(grep -c 'reached --max-size' err)" 1
expect_size stop.tape 90
records_in stop.tape
same "the processes" "$(grep -c 'process pid' records)" 4
same "the limit records" "$(grep -c 'limit kind=1' records)" 4
has records 'selection=.*--max-size 1M'

expect 0 "$racetape" record -o ring.tape --max-size 1M --keep-last -- "$replay" -s -r 700 "$racy"
has out '^done'
expect_size ring.tape 70
expect 0 "$racetape" analyze ring.tape -o ring.db
expect 1 "$racetape" report ring.db
segments=(ring.tape/process-*/*.seg)
rm "${segments[1]}"
expect 3 "$racetape" verify ring.tape
has err 'chunks are missing'

expect 0 "$racetape" record -o tables.tape -- "${tiny_ring[@]}" RACETAPE_MAX_BYTES=3000 \
    "$replay" -s -r 1000000 "$racy"
has err 'nothing more can be deleted'
expect 0 "$racetape" verify tables.tape

# A limit on the size of files fails a write as a full disk does.
expect 125 "$racetape" record -o disk.tape -- bash -c 'ulimit -f 200; exec "$@"' - \
    "$replay" -s -r 1000000 "$racy"
has out '^full'
same "the messages" "$(grep -c 'cannot write the trace: File too large. The program runs on' err)" 1
expect 0 "$racetape" analyze disk.tape -o disk.db
expect 1 "$racetape" report disk.db
has out 'not whole'
