#!/bin/bash
# Each input with which a fuzzer has found a fault passes now.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

export ASAN_OPTIONS=${ASAN_OPTIONS:-}:max_allocation_size_mb=256
for finding in "$tests"/fuzz/findings/*/*; do
    fuzzer=$(dirname "$racetape")/tests/fuzz/$(basename "$(dirname "$finding")")
    [ ! -x "$fuzzer" ] || expect 0 timeout 120 "$fuzzer" "$finding"
done
