#!/bin/bash
# The drain finds lanes that store one value to one address wherever the decoder does.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

expect 0 "$(dirname "$racetape")/tests/selection/watch_stores" "$tests"/samples/*.tape
lacks out '^. (0 1|1 0) '
for engine in 1 2; do
    has out "^$engine 0 0 "
    has out "^$engine 1 1 "
done
