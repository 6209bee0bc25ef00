#!/bin/bash
# record --profile: the launcher copies the profile into the trace, and tells the program the budget.
# shellcheck source=tests/storage/replaying.sh
. "$(dirname "$0")/replaying.sh"
use_fake_driver
cat "$tests/profile/small.prof" >run.prof

expect 0 "$racetape" record -o run.tape --profile run.prof --budget 3x -- printenv RACETAPE_BUDGET_PERMILLE
has out '^3000$'
records_in run.tape
has records 'timing kernel='
has records 'samples kernel='

expect 125 "$racetape" record -o run.tape --force --profile missing.prof -- true
has err 'missing.prof'
expect 0 "$racetape" verify run.tape
