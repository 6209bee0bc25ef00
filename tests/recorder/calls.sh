#!/bin/bash
# Host frames get their names, and calls whose effect no callback reports leave a record.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
write_calls=$(dirname "$racetape")/tests/recorder/write_calls
[ -x "$write_calls" ] || skip "this racetape has no recorder"

# expect_records WANTED CALL...
expect_records() {
    rm -rf tape && mkdir tape
    expect 0 "$write_calls" tape "${@:2}"
    "$racetape" dump tape >records 2>/dev/null
    same "the records of ${*:2}" \
        "$(awk '/^transfer/ { print $1 } /^unseen/ { print $2 }' records | xargs)" "$1"
}

expect_records transfer cuMemcpy2DUnaligned_v2+
has records '^frame .*function="main" .*module="write_calls" offset=0x4 '
expect_records 'transfer kind=2 kind=1' cuMemcpyDtoD_v2+ cuMemcpy2DUnaligned_v2
expect_records 'kind=2 kind=1' cuMemcpyAtoD_v2
expect_records kind=2 cuMemcpy3DBatchAsync_v2
expect_records kind=3 cuIpcGetMemHandle
expect_records '' cuMemcpyDtoDAsync_v2
expect_records '' 'cuCtxRecordEvent!'
expect_records 'kind=1 kind=1' 'cuEventCreate!' cuCtxWaitEvent cuGreenCtxRecordEvent

# One record for each new map of a kind that is modelled, and one for its bits as CUTLASS patches them.
expect_records '' tensors
same "the addresses of the tensor maps" "$(awk '/^tensor_map/ { print $3 }' records | xargs)" \
    'address=0x1000 address=0x2000 address=0x1000 address=0x1000'
same "the number of fingerprints" "$(awk '/^tensor_map/ { print $2 }' records | sort -u | wc -l)" 4
same "the shapes of the tensor maps" \
    "$(grep '^tensor_map' records | cut -d' ' -f4- | sort -u | sed 's/[^ ]*=//g')" \
    '2 2 64 100 50 0 0 0 2 208 0 0 0 32 8 0 0 0 1 2 0 0 0'

# Only so many are remembered.
for run in 1000:1 40000:2; do
    expect_records '' "tensors${run%:*}"
    first=$(grep -m 1 '^tensor_map' records)
    same "the records of the first map after ${run%:*} others" "$(grep -cxF "$first" records)" "${run#*:}"
done
