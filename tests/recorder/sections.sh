#!/bin/bash
# Launches belong to the test and the NVTX ranges in which the program makes them.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/recorder/mocked.sh
. "$tests/recorder/mocked.sh"

play() {
    expect 0 "$racetape" record -f -o tape --pool 64K -- "$mocks/play_launches" binary binary "$@"
    expect 0 "$racetape" analyze -f tape -o db
}

# launches_by test|range LIST
launches_by() {
    same "the launches by $1" "$(ask db "SELECT $1 || ':' || group_concat(launch, '')
        FROM (SELECT * FROM $1_launches ORDER BY launch) GROUP BY $1" | xargs)" "$2"
}

play a test:one a 'worker>b' test:two a test: a test:one graph:ab
launches_by test 'one:2367 two:4'
same "the tests" "$(ask db 'SELECT * FROM tests' | xargs)" 'one,4,0,0,0,0 two,1,0,0,0,0'
RACETAPE_CURRENT_TEST=größe play a test:other a
launches_by test 'größe:1 other:2'
play a
same "the sections of a plain run" "$(ask db 'SELECT count(*) FROM sections')" 0

"$mocks/../selection/play" pop:
[ $? != 77 ] || skip "this toolkit has no NVTX"

play a push:step a push:layer a push:layer a pop: pop: a pop: a test:t push:layer a
launches_by range 'layer:347 step:2345'
launches_by test t:7
same "the ranges" "$(ask db 'SELECT range, launches FROM ranges' | xargs)" 'layer,3 step,4'

# Each domain has a stack of its own, and started ranges overlap.
play push:lib/call push:step a pop:lib/ a pop: start:x start:y a end:0 'worker>a' end:1 a
launches_by range 'call:1 step:12 x:3 y:34'
same "the domains" "$(ask db 'SELECT range, domain FROM ranges WHERE domain NOTNULL')" call,lib

# A pushed range covers its own thread and autograd's, and ends with its thread.
play push:backward 'worker>a,push:load,a' 'pt_autograd_0>a,push:hook,a' pop: 'pt_autograd_0>a'
launches_by range 'backward:34 hook:4 load:2'

# Another tool keeps NVTX, and tests are still told apart.
NVTX_INJECTION64_PATH=/other/tool.so play test:t push:step a
launches_by range ''
launches_by test t:1
