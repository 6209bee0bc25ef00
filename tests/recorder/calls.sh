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
        "$(awk '/^(transfer|sync|value_wait|failure)/ { print $1 } /^unseen/ { print $2 }' records | xargs)" "$1"
}

# transfers: flags, width, height, source and pitch, target and pitch, depth and the slices' pitches.
transfers() {
    sed -n 's/^transfer .* flags=//p' records | sed -E 's/ graph[^ ]*//g; s/ value=.*//; s/[^ ]*=//g' | paste -sd,
}

expect_records transfer cuMemcpyDtoD_v2+
has records '^frame .*function="main" .*module="write_calls" offset=0x4 '
expect_records 'transfer sync' synchronous cuMemcpyDtoD_v2+
expect_records transfer synchronous cuMemcpyDtoDAsync_v2+
expect_records transfer cuMemcpy3DAsync_v2_ptsz+
same "a copy of slices" "$(transfers)" '4 100 4 0x12104 256 0x20000 128 3 4096 1024'
expect_records transfer cuMemcpyAtoD_v2
same "a copy from an array" "$(transfers)" '5 32 1 0x400000000000010 512 0x20000 0 1 8192 0'
expect_records transfer cuMemcpy3DBatchAsync_v2
same "a copy by elements" "$(transfers)" '24 80 3 0x10000 160 0x400000000000408 512 1 480 8192'
expect_records 'transfer transfer' cuMemcpyBatchAsync_v2
same "a batch" "$(transfers)" '16 8 1 0x10000 0 0x20000 0 1 0 0,112 4 1 0x10008 0 0x20008 0 1 0 0'
expect_records 'transfer value_wait value_wait' cuStreamWriteValue32_v2 cuStreamWaitValue{32,64}_v2
has records '^transfer .*stream=0x50 .* width=4 .* value=0x7 '
has records '^value_wait .* size=4 value=0x7 condition=1 '
has records '^value_wait .* size=8 value=0x100000007 condition=2 '
expect_records '' capture cuMemcpy3DAsync_v2 cuStreamWriteValue32_v2 cuLaunchHostFunc
expect_records 'kind=1 kind=1' cuLaunchHostFunc
expect_records 'kind=3 kind=4' cuIpcGetMemHandle
has records '^unseen kind=3 .* address=0x20000'
expect_records '' 'cuCtxRecordEvent!'
expect_records 'kind=1 kind=1' 'cuEventCreate!' cuCtxWaitEvent cuGreenCtxRecordEvent
expect_records transfer cuMemcpyOfTheFuture+ cuQueryOfTheFuture
expect_records failure cuMemcpyOfTheFuture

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
