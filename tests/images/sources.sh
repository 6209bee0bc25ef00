#!/bin/bash
# Which PTX each kind of image gives for each GPU, and which it refuses.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
find_ptx=$(dirname "$racetape")/tests/images/find_ptx
[ -x "$find_ptx" ] || skip "this racetape has no recorder"
nvcc=${NVCC:-nvcc}
"$nvcc" --list-gpu-code | grep -qx sm_103 || skip "this nvcc has no family targets"
unset CUDA_FORCE_PTX_JIT

# pack NAME OPTION...
pack() {
    expect 0 "$nvcc" -fatbin -o "$@" "$tests/images/module.cu"
}

# finds IMAGE GPU TARGET PTX_TARGET cubin|compiled [WRAPPER_VERSION]
finds() {
    expect 0 "$find_ptx" "$1" "$2" "${@:6}"
    same "what $1 gives on $2" "$(cat out) $(sed -n 's/^\.target //p' found.ptx) $(
        [ -e found.cubin ] && echo cubin || echo compiled)" "$3 $4 $5"
    has found.ptx '\.entry merged'
}

# refuses REASON IMAGE GPU [WRAPPER_VERSION]
refuses() {
    expect 1 "$find_ptx" "${@:2}"
    has out "$1"
}

# patched FILE OFFSET BYTES: copies it to the file patched, with BYTES in place of its own.
patched() {
    cp "$1" patched
    overwrite patched "$2" "$3"
}

pack unpacked -arch=sm_90 --compress-mode=none --keep
for mode in none speed balance size default; do
    expect 0 "$nvcc" -fatbin -arch=sm_90 --compress-mode=$mode -Xfatbin -compress-all -o $mode module.ptx
    finds "$mode" 90 sm_90 sm_90 cubin
    cmp found.cubin module.sm_90.cubin || fail "the cubin of --compress-mode=$mode differs"
    same "the PTX of --compress-mode=$mode" "$(sed 's|//.*||' found.ptx | tr -d ' \t\n' | cksum)" \
        "$(sed 's|//.*||' module.ptx | tr -d ' \t\n' | cksum)"
done
finds unpacked 90 sm_90 sm_90 cubin 1
finds unpacked 120 sm_120 sm_90 compiled
CUDA_FORCE_PTX_JIT=1 finds unpacked 90 sm_90 sm_90 compiled
refuses 'no PTX for this GPU' unpacked 89

finds module.ptx 100 sm_100 sm_90 compiled
refuses 'no PTX for this GPU' module.ptx 86
refuses 'no PTX for this GPU' module.sm_90.cubin 90

pack many -gencode 'arch=compute_75,code=[compute_75,sm_89]' -gencode arch=compute_80,code=sm_80 \
    -gencode 'arch=compute_86,code=[compute_86,sm_86]' -gencode 'arch=compute_90,code=[compute_90,sm_90]' \
    -gencode 'arch=compute_90a,code=[compute_90a,sm_90a]' -gencode 'arch=compute_100f,code=[compute_100f,sm_100f]'
finds many 75 sm_75 sm_75 compiled
refuses 'no PTX for this GPU' many 80
finds many 87 sm_86 sm_86 cubin
finds many 89 sm_89 sm_75 cubin
has found.ptx 'compiled_for = 750'
finds many 90 sm_90a sm_90a cubin
finds many 103 sm_100f sm_100f cubin
finds many 120 sm_120 sm_90 compiled
pack other_suffix -gencode arch=compute_90a,code=sm_90a -gencode arch=compute_90,code=compute_90
refuses 'no PTX for this GPU' other_suffix 90

for mode in none size; do
    pack lines -gencode arch=compute_90a,code=sm_90a -lineinfo --compress-mode=$mode -Xfatbin -compress-all
    finds lines 90 sm_90a sm_90a cubin
done
cp found.cubin lines.cubin
finds lines.cubin 90 sm_90a sm_90a cubin
cmp found.cubin lines.cubin || fail "the copy of a cubin differs"
refuses 'no PTX for this GPU' lines.cubin 100
pack debug -gencode arch=compute_90,code=sm_90 -G
finds debug 90 sm_90 'sm_90, debug' cubin

pack unit -arch=sm_90 -rdc=true -lineinfo --keep
refuses 'separately compiled' unit 90
refuses 'separately compiled' unit 120
expect 0 "$nvcc" -arch=sm_90 -dlink -cubin -o linked.cubin module.sm_90.cubin
refuses 'separately compiled' linked.cubin 90
refuses 'separately compiled' other_suffix 90 2

for text in '' P $'\x7f' 'no PTX' '.version 9.0 /* .target sm_90'; do
    printf %s "$text" >text
    refuses 'unknown format' text 90
done
refuses 'unknown format' text 90 1
# The sizes in the first entry's header: its own, the padded, the packed and the unpacked.
for offset in 0x17 0x1f 0x23 0x4a 0x4f; do
    for mode in speed size; do
        patched $mode $offset '\x7f'
        refuses damaged patched 90
    done
done
patched unpacked $((0x50 + 0x2c)) '\x7f' # Where the cubin's sections are.
refuses damaged patched 90

# A relocation outside the line table is ignored, also one whose end wraps around into it.
relocations=$(readelf -rW lines.cubin 2>/dev/null | sed -n "s/.*'.rela.debug_line' at offset \([^ ]*\) .*/\1/p")
patched lines.cubin "$relocations + 3" '\x7f'
finds patched 90 sm_90a sm_90a cubin
mv found.ptx unrelocated.ptx
for lowest in f8 fc ff; do
    patched lines.cubin "$relocations" "\x$lowest\xff\xff\xff\xff\xff\xff\xff"
    finds patched 90 sm_90a sm_90a cubin
    cmp found.ptx unrelocated.ptx || fail "a relocation before the line table was applied"
done


# The options that change results are found in the PTX's entry, or else in the cubin.
options=(-maxrregcount 40 -fmad=false -Xptxas "-dlcm=cg,-O1,-v,--def-store-cache,wt")
pack options.ptx_only -arch=compute_90 "${options[@]}"
pack options.both -arch=sm_90 "${options[@]}"
pack options.cubin_only -arch=compute_90 -code=sm_90 -lineinfo "${options[@]}"
for image in options.*; do
    expect 0 "$find_ptx" "$image" 90
    same "the options of $image" "$(xargs <found.options)" \
        '--maxrregcount=40 --opt-level=1 --fmad=false --def-load-cache=cg --def-store-cache=wt'
done
