#!/bin/bash
# The recorder's stacks of Python are those that the interpreter itself gives.
# shellcheck source=tests/python/playing.sh
. "$(dirname "$0")/playing.sh"

for PYTHON in "${pythons[@]}"; do
    expect 0 "$racetape" record -fo tape -- ./python "$tests/python/stack_shapes.py"
    mv out printed
    "$racetape" dump tape >text
    expect 0 ./python "$tests/python/stack_shapes.py" check printed text
    same "the comparison in $PYTHON" "$(head -n 3 out)" '1056 stacks'
    has text 'function="recurse" .* text="return recurse\(depth - 1\) if depth else note\(\)"'
    lacks text '^excerpt file="[^"]*(site-packages|asyncio)'
done

# Code without line info gets none, even where it lies between two pieces of a file that has it.
echo 'int plain(int (*call)(void)) { return call() + 1; }' >plain.c
cat >lined.c <<'END'
int after(void) { return 2; }
__attribute__((cold)) void before(void (*call)(void)) {
    call();
    __builtin_unreachable();
}
END
expect 0 cc -O2 -fPIC -c plain.c
expect 0 cc -O2 -g -fPIC -shared plain.o lined.c -o gap.so
expect 0 "$racetape" record -fo tape -- ./python -c 'import ctypes, player
player.begin("missing_syncwarp"), ctypes.CDLL("./gap.so").plain(player.free.capture)'
"$racetape" dump tape >text
has text 'function="plain" file="" line=0 '
