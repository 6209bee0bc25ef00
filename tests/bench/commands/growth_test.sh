#!/bin/bash
# The simulated project has the hazards that it is meant to have, and each timed command runs on it.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../../support/shell.sh"

expect 0 python3 "$tests/bench/commands/growth.py" --racetape "$racetape" --keep kept \
    --scale 0.001 --only '^(?!html-in|pytest|view-[^h])' kernels
has out '^merge +[0-9]'
same "the hazards" "$(ask kept/kernels.1/new.db \
    'SELECT class, space, count(*) FROM hazards GROUP BY 1, 2' | xargs)" \
    'api,none,1 bounds,global,18 race,global,27 race,shared,27 uninit,global,27'
