#!/bin/bash
# Every opcode that nvdisasm can name against the decoder, for every architecture; then unknown ones.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
helpers=$(dirname "$racetape")/tests/cubin
[ -x "$helpers/list_opcodes" ] || skip "this racetape has no recorder"

# kernels_with BITS CUBIN: the names of the kernels whose unrecorded bits are just these.
kernels_with() {
    rm -rf tape && mkdir tape && "$helpers/write_sites" "$2" tape
    "$racetape" dump tape 2>/dev/null | sed -n "s/^kernel .*name=\"\(.*\)\" .*unrecorded=$1 .*/\1/p"
}

# patched OFFSET BYTES: copies cubin to the file patched, with BYTES in place of its own.
patched() {
    cp cubin patched
    overwrite patched "$1" "$2"
}

expect 0 "${NVCC:-nvcc}" -cubin -arch=sm_90 -o cubin "$tests/cubin/grid_waits.cu"
same "the unknown kernels" "$(kernels_with 0x200 cubin)" ""
start=$(readelf -SW cubin 2>/dev/null | awk '/ \.text\.never_waits / { sub(/.*PROGBITS/, ""); print $2 }')
patched "0x$start" '\xff\x7f'
same "the kernel with an undefined opcode" "$(kernels_with 0x200 patched)" never_waits
patched 0x30 '\xfa\xfa' # In e_flags, where either version of the ABI has the architecture.
same "the unknown kernels for sm_250" "$(kernels_with 0x200 patched | wc -l)" 9

# disassemble ARCHITECTURE LIST
disassemble() {
    cut -d' ' -f1 "$2" | basenc --base16 --decode >"$2.bin"
    nvdisasm --no-dataflow --binary "SM$1" "$2.bin"
}

# nvdisasm lists nothing while there is an illegal instruction, but it tells where they all are.
disagreements() {
    "$helpers/list_opcodes" "$1" >"all$1"
    disassemble "$1" "all$1" 2>&1 | awk 'NR == FNR { illegal[$NF]; next }
        !(sprintf("0x%08x", (FNR - 1) * 16) in illegal)' - "all$1" >"legal$1"
    disassemble "$1" "legal$1" |
        awk -v architecture="$1" -f "$tests/cubin/mnemonics.awk" \
            -f "$tests/cubin/opcodes.awk" "legal$1" -
}

command -v nvdisasm >/dev/null || skip "nvdisasm is not installed"
gpus=${CUDA_ARCHITECTURES:-sm_90}
for gpu in $gpus; do
    disagreements "${gpu#sm_}" >"$gpu" 2>&1 &
done
wait
for gpu in $gpus; do
    [ ! -s "$gpu" ] || fail "the opcodes of $gpu:"$'\n'"$(head -n 40 "$gpu")"
done
