#!/bin/bash
# Site tables against nvdisasm, for every architecture; then callees and shared variables.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
write_sites=$(dirname "$racetape")/tests/cubin/write_sites
[ -x "$write_sites" ] || skip "this racetape has no recorder"

# describe SOURCE OPTION...: leaves the tables in the file tables.
describe() {
    rm -rf tape && mkdir tape
    expect 0 "${NVCC:-nvcc}" -cubin -std=c++17 -o cubin "$@"
    expect 0 "$write_sites" cubin tape
    "$racetape" dump tape >tables 2>/dev/null
}

for options in '-lineinfo' '-lineinfo -rdc=true' '-G'; do
    # shellcheck disable=SC2086
    describe "$tests/cubin/callees.cu" -arch=sm_90 $options
    has out '^annotation calls_fence '
    same "the annotations of a kernel that calls no fence" "$(grep -c '^annotation calls_nothing ' out)" 0
    has tables '^kernel .*name="calls_nothing" .*unrecorded=0x0 '
done
has tables '^variable .*name="[^"]*odd" space=1 address=0x[0-9a-f]+ size=3$'

describe "$tests/cubin/callees.cu" -arch=sm_90 -lineinfo
has tables '^frame .*function="_Z7publishPi" .*text="\*p = 1;"'
same "the shared variables" "$(awk '/^variable/ { print $3, $5, $6 }' tables | xargs)" \
    "$(xargs <<'END'
name=_ZZ13calls_nothingE3odd address=0x400 size=3
name=_ZZ13calls_nothingE4wide address=0x408 size=40
name=dynamic address=0x430 size=0
END
)"
has tables '^kernel .*name="calls_nothing" .*shared_start=1024 shared_end=1072 '

describe "$tests/gpu/unchecked.cu" -arch=sm_90 -rdc=true
has tables '^kernel .*name="launches_child" .*unrecorded=0x10 '
has tables '^kernel .*name="reads_texture" .*unrecorded=0x100 '
has tables '^kernel .*name="discards_line" .*unrecorded=0x200 '

# A kernel whose section has been emptied. The size is at byte 32 of its header.
describe "$tests/cases/lock_missing_release.cu" -arch=sm_90
headers=$(readelf -h cubin | awk '/Start of section headers/ { print $5 }')
section=$(readelf -SW cubin 2>/dev/null | sed -n 's/^ *\[ *\([0-9]*\)\] \.text\..*/\1/p' | tail -n 1)
dd if=/dev/zero of=cubin bs=1 count=8 seek=$((headers + section * 64 + 32)) conv=notrunc status=none
rm -rf tape && mkdir tape
expect 0 "$write_sites" cubin tape

summarise() {
    awk -v architecture="${gpu//[a-z_]/}" -f "$tests/cubin/fields.awk" \
        -f "$tests/cubin/mnemonics.awk" -f "$tests/cubin/sites.awk" | sort
}

command -v nvdisasm >/dev/null || skip "nvdisasm is not installed"
for gpu in ${CUDA_ARCHITECTURES:-sm_90}; do
    [ "${gpu#sm_}" -lt 90 ] || gpu+=a # With the instructions that only this GPU has.
    describe "$tests/cubin/instructions.cu" -arch="$gpu" -lineinfo
    nvdisasm -c -gi cubin | summarise >wanted
    summarise <tables >actual
    has wanted 'global_accesses.* 4 2 1 '
    has wanted 'irrelevant.* hides 0x0$'
    diff wanted actual || fail "the sites for $gpu"
done
