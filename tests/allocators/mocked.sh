# shellcheck shell=bash
# For programs and stand-ins for libraries that run against mock_runtime.c.
# shellcheck source=tests/support/shell.sh
. "$(dirname "${BASH_SOURCE[0]}")/../support/shell.sh"
export RUNTIME=${racetape%/*}/tests/allocators/racetape-inject.so
[ -e "$RUNTIME" ] || skip "this racetape has no recorder"
fake_gpu

# These programs lack the sanitizer that the runtime may need, and leak by design. It must find
# the library of C++ at its start.
cat >run <<'END'
#!/bin/sh
LD_PRELOAD=$(ldd "$RUNTIME" | awk '/libasan/ { print $3 ":libstdc++.so.6" }'):$LD_PRELOAD \
    ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 exec "$@"
END
chmod +x run

# compile COMPILER ARGUMENT...
compile() {
    expect 0 "$@" -I"$tests/.." -fPIC "$RUNTIME" -Wl,-rpath,"$PWD",--allow-shlib-undefined
}

# record [OPTION...] -- PROGRAM...
record() {
    expect 0 "$racetape" record -f -o tape --pool 64K "$@"
}

# Prints each suballocation record as ALLOCATOR:ACTION, and then @OFFSET+SIZE+PADDING. The offset is
# within the mock's device memory, and h for other memory.
records() {
    local allocator action address size padding
    local allocators=('' nvtx torch pinned cupy) actions=('' new free heap end written followed)
    "$racetape" dump tape | sed -n '/^suballocation /s/[a-z]*[= ]/ /gp' |
        while read -r allocator action address size padding _; do
            printf %s:%s "${allocators[allocator]}" "${actions[action]}"
            ((address == 0)) || { ((address >> 32 == 256)) && printf @%d $((address & 0xffffffff)); } ||
                printf @h
            ((size == 0)) || printf +%d+%d "$size" "$padding"
            echo
        done | xargs
}
