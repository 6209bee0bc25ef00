#!/bin/bash
# The commands that record take a profile and a database of racetape 0.1.0. The driver is a mock.
# shellcheck source=tests/released/facts.sh
. "$(dirname "$0")/facts.sh"
[ -x "$racetape-profile" ] || skip "this racetape has no profiler"
fake_gpu

holds run.profile profile_facts "$fixtures/run.prof"

# settings_with OPTION...: the variables by which the launcher instructs the recorder.
settings_with() {
    expect 0 "$racetape" record -o run.tape --force "$@" -- env
    grep '^RACETAPE_' out | grep -v '^RACETAPE_RUN=' | sort
}

for name in values.binary values.inline; do
    unpack $name.db
    expect 0 "$racetape" analyze "$fixtures/$name.tape" -o $name.new.db
    settings_with >plain
    settings_with --values-at $name.db >released
    settings_with --values-at $name.new.db >new
    ! cmp -s plain released || fail "--values-at $name.db has no effect"
    expect 0 diff released new
done
