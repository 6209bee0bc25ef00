#!/bin/bash
# The PTX from a cubin has the lines of the original, and compiles to the same code.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
find_ptx=$(dirname "$racetape")/tests/images/find_ptx
[ -x "$find_ptx" ] || skip "this racetape has no recorder"
nvcc=${NVCC:-nvcc}

places() {
    awk -f "$tests/images/places.awk" "$1" "$1"
}

machine_code() {
    readelf -x .text.exchange -x .text.merged "$1" 2>/dev/null | grep 0x
}

# recover GPU OPTION: leaves original.ptx and found.ptx, each with its cubin.
recover() {
    expect 0 "$nvcc" -ptx -arch="$1" "$2" -o original.ptx "$tests/images/module.cu"
    expect 0 "$nvcc" -cubin -arch="$1" "$2" -o original.cubin original.ptx
    expect 0 "$find_ptx" original.cubin "${1#sm_}"
    expect 0 "$nvcc" -cubin -arch="$1" "$2" -o found.cubin found.ptx
    places original.ptx >wanted
    has wanted '^bar.sync 1, 64;.*module.cu":27$'
    places found.ptx | diff wanted - || fail "the lines of $* differ"
}

for gpu in ${CUDA_ARCHITECTURES:-sm_90}; do
    recover "$gpu" -lineinfo
    has wanted '^st.shared.*":7 in [0-9,]+ at .*":11 in [0-9,]+ at .*":22$'
    same "the merged loads" "$(grep -c '^ld.shared.*":37$' wanted)" 4
    same "the code for $gpu" "$(machine_code found.cubin | cksum)" "$(machine_code original.cubin | cksum)"
done
recover sm_90 -G

# handwritten BODY: a kernel with comments, and sections whose ends the cubin loses.
handwritten() {
    cat >hand.ptx <<END
.version 8.0
.target sm_90
.address_size 64
/* {

*/
.visible .entry hand(.param .u64 pointer)
.reqntid 128
{
    .reg .b64 base;
    .loc 1 3 0 // {
    ld.param.u64 base, [pointer];
    $1
    .loc 1 6 0
    st.global.u32 [base+64],

        2;
    ret;
}
.file 1 "kernel.py"
.section .debug_abbrev {
.b8 0 }
.section .debug_loc { }
END
    expect 0 "$nvcc" -cubin -arch=sm_90 -lineinfo -o hand.cubin hand.ptx
}

handwritten $'.loc 1 5 0\nst.global.u32 [base], 1;'
expect 0 "$find_ptx" hand.cubin 90
expect 0 "$nvcc" -cubin -arch=sm_90 -lineinfo -o found.cubin found.ptx
same "the handwritten lines" "$(places found.ptx | sed 's/.*kernel.py"://' | xargs)" '5 6'
handwritten '.loc 1 5 0 st.global.u32 [base], 1;'
expect 1 "$find_ptx" hand.cubin 90
has out incomplete
