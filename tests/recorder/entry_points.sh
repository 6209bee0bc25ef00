#!/bin/bash
# The recorder has a rule for every entry point in cuda.h, under the name by which programs call it.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
write_calls=$(dirname "$racetape")/tests/recorder/write_calls
[ -x "$write_calls" ] || skip "this racetape has no recorder"

for default_stream in -DNOTHING -DCUDA_API_PER_THREAD_DEFAULT_STREAM; do
    echo '#include <cuda.h>' | "${NVCC:-nvcc}" -E -x c "$default_stream" - | tr '\n' ' ' |
        grep -oP 'CUresult\s+\Kcu\w+(?=\s*\()'
done | sort -u >names
(($(wc -l <names) > 400)) || fail "cuda.h has only $(wc -l <names) entry points"
has names '^cuMemcpyHtoD_v2_ptds$'
same "the entry points without a rule" "$(xargs "$write_calls" --unknown <names | xargs)" ''
same "the new ones" "$("$write_calls" --unknown cuMemFillAsync cuStreamMerge cuMemcpy2D_v3 | xargs)" \
    'cuMemFillAsync cuStreamMerge cuMemcpy2D_v3'
