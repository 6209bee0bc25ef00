#!/bin/bash
# The report and the database say of each kernel what was not checked.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
need_gpu
build_programs unchecked.linked || fail "cannot build the program"

# expect_reason KERNEL PATTERN
expect_reason() {
    expect 3 timeout 60 "$racetape" check -o "$1" -- "$programs/unchecked.linked" "$1"
    has out "$2"
    ask "$1/run.db" "SELECT reason FROM unchecked WHERE kernel = '$1'" >reasons
    has reasons "$2"
}

expect_reason launches_child 'launches from the GPU'
expect_reason reads_texture 'textures'
if cuobjdump -sass "$programs/unchecked.linked" | grep -q 'CCTL.*RML2'; then # Not before Ampere.
    expect_reason discards_line 'an instruction that racetape does not know'
fi
