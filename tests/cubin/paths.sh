#!/bin/bash
# Where accesses stand to grid waits and triggers; then jumps against nvdisasm, for every architecture.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
helpers=$(dirname "$racetape")/tests/cubin
[ -x "$helpers/list_jumps" ] || skip "this racetape has no recorder"
gpus=${CUDA_ARCHITECTURES:-sm_90}

places() {
    awk -f "$tests/cubin/fields.awk" -f "$tests/cubin/places.awk" | sort -u | sort -n
}

awk '/\/\/ is / { sub(/.*\/\/ is /, ""); print NR, $0 }' "$tests/cubin/grid_waits.cu" >wanted
has wanted ' maybe-after-trigger$'
for gpu in $gpus; do
    [ "${gpu#sm_}" -ge 90 ] || continue
    for options in -lineinfo '-lineinfo -rdc=true'; do
        rm -rf tape && mkdir tape
        # shellcheck disable=SC2086
        expect 0 "${NVCC:-nvcc}" -cubin -arch="$gpu" $options -o cubin "$tests/cubin/grid_waits.cu"
        expect 0 "$helpers/write_sites" cubin tape
        "$racetape" dump tape 2>/dev/null | places | diff wanted - || fail "the places for $gpu $options"
    done
done

command -v nvdisasm >/dev/null || skip "nvdisasm is not installed"
for gpu in $gpus; do
    for options in '' -G; do
        expect 0 "${NVCC:-nvcc}" -cubin -arch="$gpu" $options -o cubin "$tests/cubin/jumps.cu"
        nvdisasm -c cubin | awk -f "$tests/cubin/mnemonics.awk" -f "$tests/cubin/jumps.awk" |
            sort >wanted
        has wanted '^tables [0-9a-f]+ [0-9a-f]+$'
        "$helpers/list_jumps" cubin | sort | diff wanted - || fail "the jumps for $gpu $options"
    done
done
