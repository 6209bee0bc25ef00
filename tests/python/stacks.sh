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
