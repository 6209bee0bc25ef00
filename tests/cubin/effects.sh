#!/bin/bash
# The registers that each instruction reads and writes, against nvdisasm's life ranges.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
list_effects=$(dirname "$racetape")/tests/cubin/list_effects
[ -x "$list_effects" ] || skip "this racetape has no recorder"
command -v nvdisasm >/dev/null || skip "nvdisasm is not installed"

# compare CUBIN: leaves in the file compared where the two disagree.
compare() {
    "$list_effects" "$1" >decoded
    nvdisasm -c -lrm narrow "$1" |
        awk -f "$tests/cubin/mnemonics.awk" -f "$tests/cubin/effects.awk" decoded - >compared
}

for gpu in ${CUDA_ARCHITECTURES:-sm_90}; do
    [ "${gpu#sm_}" -le 90 ] || continue
    [ "${gpu#sm_}" -lt 90 ] || gpu+=a # With the instructions that only this GPU has.
    expect 0 "${NVCC:-nvcc}" -cubin -std=c++17 -arch="$gpu" -o cubin "$tests/cubin/instructions.cu"
    compare cubin
    # There each kernel first resets the convergence barriers, of which nvdisasm shows no effects.
    [ "$gpu" != sm_87 ] || sed -Ei '/\*0(0.|1[0-3])0\*.*(BMOV|UR2)/d' compared
    has compared '^compared [0-9]{3,}$'
    has compared '^unknown: .* TEX'
    # Only textures, surfaces and rare products may be unknown.
    ! grep -v -E '^compared|^unknown: .* (T[ELX]|SU|LDGMC|[BI]G?MMA|HMMA.884|CCTL)' compared ||
        fail "the effects for $gpu"
done
