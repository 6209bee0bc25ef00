#!/bin/bash
# Which kernels the binary engine may record in place of the inline one.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
judge=$(dirname "$racetape")/tests/ptx/judge
[ -x "$judge" ] || skip "this racetape has no recorder"
expect 0 "${NVCC:-nvcc}" -ptx -arch=sm_90 -lineinfo "$tests/ptx/plain.cu" -o plain.ptx
expect 0 "$(toolkit_ptxas)" -arch sm_90 -lineinfo plain.ptx -o lines.cubin
expect 0 "${NVCC:-nvcc}" -cubin -arch=sm_90 "$tests/ptx/plain.cu" -o bare.cubin

expect 0 "$judge" plain.ptx lines.cubin
same "the kernels" "$(wc -l <out)" "$(grep -c -E '^(KERNEL|extern)' "$tests/ptx/plain.cu")"
same "the misjudged ones" "$(awk 'index($1, $2 "_") != 1 { print $1, $2 }' out)" 'trap other'
has out '^plain_atomics plain 3 '
has out '^plain_tiles plain [0-9]{3,} '

# There, each copy may fill up with zeros.
expect 0 "$(toolkit_ptxas)" -arch sm_90 -lineinfo -O0 -e plain_copy,plain_tiles plain.ptx -o slow.cubin
expect 0 "$judge" plain.ptx slow.cubin
has out '^plain_tiles plain '
has out '^plain_copy changed '

expect 0 "$judge" plain.ptx bare.cubin
lacks out ' plain '
