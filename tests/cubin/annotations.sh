#!/bin/bash
# The site annotations against the labels in annotations.cu, for every architecture.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
write_sites=$(dirname "$racetape")/tests/cubin/write_sites
[ -x "$write_sites" ] || skip "this racetape has no recorder"

awk '/\/\/ is / { sub(/.*\/\/ is /, ""); for (i = 1; i <= NF; i++) print NR, $i }' \
    "$tests/cubin/annotations.cu" | sort >wanted
has wanted ' maybe-release4$'
for gpu in ${CUDA_ARCHITECTURES:-sm_90}; do
    for options in -lineinfo '-lineinfo -rdc=true'; do
        rm -rf tape && mkdir tape
        # shellcheck disable=SC2086
        expect 0 "${NVCC:-nvcc}" -cubin -arch="$gpu" $options -o cubin "$tests/cubin/annotations.cu"
        expect 0 "$write_sites" cubin tape
        "$racetape" dump tape 2>/dev/null |
            awk -f "$tests/cubin/fields.awk" -f "$tests/cubin/annotations.awk" - out |
            sort -u | diff wanted - || fail "the annotations for $gpu $options"
        same "the annotations on a fence before the exit" "$(grep -c fence_before_exit out)" 0
        [ "${gpu#sm_}" -lt 90 ] || has out fence_before_trigger
    done
done
