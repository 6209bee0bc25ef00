#!/bin/bash
# record --profile: the launcher copies the profile into the trace, and tells the program the budget.
# shellcheck source=tests/storage/replaying.sh
. "$(dirname "$0")/replaying.sh"
use_fake_driver
cat >run.prof <<'END'
racetape-profile 1
run 1 1 16384 3 900000000 ./app%20--fast
kernel 1 5000000 100 40 10 _Z4stepPf
code 50 4 2 0 1 0 1 0
executed 2621440 200000 100000 0 50000 0 50000 0
shape 100 1 1 256 1 1 50 5000000 700000 48 7200000
line 12 100 60 10 /src/my%20app.cu
end
END

expect 0 "$racetape" record -o run.tape --profile run.prof --budget 3x -- printenv RACETAPE_BUDGET_PERMILLE
has out '^3000$'
records_in run.tape
has records 'timing kernel='
has records 'samples kernel='

expect 125 "$racetape" record -o run.tape --force --profile missing.prof -- true
has err 'missing.prof'
expect 0 "$racetape" verify run.tape
