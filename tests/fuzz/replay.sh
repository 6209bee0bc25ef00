#!/bin/bash
# Each input with which a fuzzer has found a fault passes now.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

export ASAN_OPTIONS=${ASAN_OPTIONS:-}:max_allocation_size_mb=256
for finding in "$tests"/fuzz/findings/*/*; do
    name=$(basename "$(dirname "$finding")")
    [[ ! $name =~ ^(fatbin|instructions|ptx)$ ]] || [ -e "$racetape-record" ] || continue
    expect 0 timeout 120 "$(dirname "$racetape")/tests/fuzz/$name" "$finding"
done
