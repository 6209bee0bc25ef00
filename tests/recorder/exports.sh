#!/bin/bash
# The libraries that enter a program export only their entry points, and need nothing of NVIDIA's.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
build=$(dirname "$racetape")
[ -e "$build/racetape-inject.so" ] || skip "this racetape has no recorder"

# expect_exports LIBRARY SYMBOLS
expect_exports() {
    same "what $1 exports" "$(nm -D --defined-only "$build/$1" | awk '{ print $3 }' | xargs)" "$2"
    expect 0 readelf --dynamic "$build/$1"
    has out NODELETE
    ! grep -E 'NEEDED.*lib(cu|sanitizer|nv)' out || fail "$1 is linked with NVIDIA's libraries"
}

expect_exports racetape-inject.so InitializeInjection
expect_exports racetape-nvtx.so \
    'InitializeInjectionNvtx2 InitializeInjectionNvtxExtension racetape_follow_heaps racetape_is_in_range racetape_visit_ranges'
same "what the preloaded library needs" \
    "$(readelf --dynamic "$build/racetape-preload.so" | grep NEEDED | grep -vE 'lib(c|m|dl|pthread)\.so')" ''
[ ! -e "$build/racetape-collect.so" ] || expect_exports racetape-collect.so InitializeInjection
