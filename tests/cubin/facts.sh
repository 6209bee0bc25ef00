#!/bin/bash
# What each engine tells of sites and kernels, against the labels in facts.cu; then what only the
# binary engine must find in machine code.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
helpers=$(dirname "$racetape")/tests
[ -x "$helpers/cubin/write_sites" ] || skip "this racetape has no recorder"

# describe SOURCE OPTION...: leaves the records in tables, and the annotations in out.
describe() {
    rm -rf tape && mkdir tape
    expect 0 "${NVCC:-nvcc}" -cubin -o cubin "$@"
    expect 0 "$helpers/cubin/write_sites" cubin tape
    "$racetape" dump tape >tables 2>/dev/null
}

labels() {
    awk -f "$tests/cubin/fields.awk" -f "$tests/cubin/facts.awk" | sort -u
}

awk '{ subject = NR } /\/\/ kernel / { subject = $2; sub(/\(.*/, "", subject) }
    sub(/.* \/\/ (is|kernel) /, "") { for (i = 1; i <= NF; i++) print subject, $i }' \
    "$tests/cubin/facts.cu" | sort >wanted
has wanted '^one_warp_triggers triggers-early$'
describe "$tests/cubin/facts.cu" -arch=sm_90 -lineinfo
labels <tables | diff wanted - || fail "the binary engine's facts"
expect 0 "${NVCC:-nvcc}" -ptx -arch=sm_90 -lineinfo -o ptx "$tests/cubin/facts.cu"
expect 0 "$helpers/ptx/rewrite" -f ptx
labels <err | diff wanted - || fail "the inline engine's facts"

# annotations KERNEL FROM: their values, in hexadecimal.
annotations() {
    awk -v kernel="$1" -v from="$2" '$2 == kernel && $3 == from { print $5 }' out | sort -u |
        xargs printf '%x\n' | xargs
}

describe "$tests/cubin/traced.cu" -arch=sm_90a
same "the maps" "$(awk '/^tensor_use/ { print $4, $5 }' tables | sort | xargs)" \
    "action=1 parameter=0 action=2 parameter=113 action=2 parameter=113 action=2 parameter=241 action=3 parameter=241"
same "the descriptor of A" "$(annotations multiplies 0x2)" 10004000010080
same "the descriptor of B" "$(annotations multiplies 0x3)" 20002000400280
has tables '^kernel .*name="multiplies" .*unrecorded=0x0 '
has tables '^kernel .*name="is_given_descriptors" .*unrecorded=0x80 '
[[ $(annotations shuffles 0x4) = ffff???????? ]] || fail "the narrow mask is missing"
same "the expected bytes" "$(annotations expects 0x5)" 100
same "the bytes that are not known" "$(grep -c -E '^annotation (expects_any|only_expects) 0x5' out)" 0

# The operation of an mbarrier, with the flag of a warp's access.
describe "$tests/cases/mbarrier_slot_not_awaited.cu" -arch=sm_90 -std=c++17
same "the inits in loops over lanes" "$(grep -c '^site .* operation=9 .* flags=33 ' tables)" 2
describe "$tests/cases/cluster_st_async_inbox_cleared.cu" -arch=sm_90 -std=c++17
same "the inits under a predicate" "$(grep -c '^site .* operation=9 .* flags=33 ' tables)" 1
