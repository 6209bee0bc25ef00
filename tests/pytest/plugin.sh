#!/bin/bash
# pytest --racetape, on tests that replay samples. PYTHON names another Python than the system's.
# shellcheck source=tests/storage/replaying.sh
. "$(dirname "$0")/../storage/replaying.sh"
use_fake_driver
python=${PYTHON:-/usr/bin/python3}
"$python" -c 'import xdist' || skip "$python has no pytest with xdist"
export REPLAY=$replay SAMPLES=$tests/samples PATH=${racetape%/*}:$PATH TMPDIR=$scratch/tmp
export PYTHONPATH=$tests/../python PYTHONDONTWRITEBYTECODE=1
export PYTEST_PLUGINS=racetape.plugin
mkdir tmp

# checks STATUS ARGUMENTS...: leaves a line for each test of the JUnit file in the file outcomes.
checks() {
    cp "$tests"/pytest/{conftest,test_{hazards,streams,troubles}}.py .
    expect "$1" "$python" -m pytest --racetape --junit-xml=junit.xml "${@:2}"
    "$python" "$tests/pytest/outcomes.py" junit.xml >outcomes
}

judges_each_test() {
    local race='race in shared memory \(WAR\).*loop_carried_scalar.cu:12 '
    checks 1 test_hazards.py "$@"
    has outcomes "^test_racy failure: racetape: race \(WAR\) at .*$race.*add --racetape-output"
    lacks outcomes '^test_racy .*(uninit|unchecked)'
    has outcomes '^test_correct passed'
    has outcomes '^test_named_größe.* failure: racetape: uninit .*uninit_shared_read.cu'
    has outcomes "^test_fails_anyway failure: .*assert .* == 3.*$race"
    has outcomes "^test_known_to_fail failure: .*$race"
    has outcomes "^test_in_fixture failure: .*$race"
    has outcomes '^test_unchecked failure: racetape: a kernel was not checked.*unchecked'
    has outcomes '^test_left_out skipped: .*slow'
    has outcomes '^test_expects_any passed'
    has outcomes '^test_expects_in_vain failure: racetape: the expected race was not found'
    has outcomes '^test_expects_too_little failure: racetape: uninit '
    has outcomes "^test_starts_pytest failure: racetape: .*$race"
    has out '^FAILED test_hazards.py::test_racy'
    has out 'loop_carried_scalar.cu:12 '
    has out ' 9 failed, 2 passed, 1 skipped in '
    same "the summaries of other plugins" "$(grep -c '^12 tests were reported' out)" 2
    same "the headers" "$(grep -c 'test session starts' out)" 1
}

# The interpreter lacks the sanitizer that the player may need.
fails_both_sides() {
    export PLAYER=${racetape%/*}/tests/python/player.so PYTHONPATH=$PYTHONPATH:$tests/python
    LD_PRELOAD=$(ldd "$PLAYER" | awk '/libasan/ { print $3 }') \
        ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 checks 1 test_streams.py --tb=line
    lacks out verdicts.py
    has outcomes '^test_produces failure: racetape: race .*test_streams.py:9'
    has outcomes '^test_consumes failure: racetape: race .*test_streams.py:17'
    has out ' 2 failed, 1 passed in '
}

accepts_known_hazards() {
    local two=(test_hazards.py -k 'racy or unchecked')
    checks 1 "${two[@]}" --racetape-output=kept
    has outcomes 'racetape explain .*/kept/run.db 1'
    same "the tests with hazards" "$(ask kept/run.db 'SELECT DISTINCT test FROM test_hazards')" \
        test_hazards.py::test_racy
    "$racetape" suppress kept/run.db 1 --reason known >racetape.supp
    checks 1 test_hazards.py -k 'racy or named' --racetape-output=kept --racetape-baseline=kept/run.db
    has outcomes '^test_racy passed'
    has outcomes '^test_named.* failure: .*uninit_shared_read.cu:[0-9]+ by thread'
    printf '[pytest]\nracetape_suppressions = racetape.supp\n' >pytest.ini
    mkdir below && cd below && checks 0 "${two[@]}" --racetape-options=--allow-unchecked
    has out ' 2 passed in '
    cd ..
}

fails_outside_tests() {
    AT_IMPORT=loop_carried_scalar checks 1 test_troubles.py::test_expects
    has outcomes '^test_expects passed'
    has outcomes '^run failure: racetape: outside all tests: race .*loop_carried_scalar.cu:12 '
    AT_IMPORT=stream_host_function checks 1 test_troubles.py::test_expects
    has outcomes '^run failure: racetape: not all was checked'
    checks 1 test_troubles.py::test_no_kernel
    has outcomes '^run failure: racetape: no kernel was recorded'
}

fails_if_cut_short() {
    checks 1 test_troubles.py::test_loses_work
    has outcomes '^test_loses_work skipped: .*could not check'
    has outcomes '^run failure: .*not whole'
    checks 1 test_hazards.py::test_racy test_troubles.py::test_dies
    has outcomes '^test_racy failure: .*loop_carried_scalar.cu:12 '
    has outcomes '^test_dies failure: racetape: pytest died during this test'
    has outcomes '^run failure: racetape: pytest was killed'
}

keeps_statuses() {
    checks 1 test_hazards.py --racetape-suppressions=missing.supp
    has err 'missing.supp'
    same "the outcomes" "$(<outcomes)" \
        'run failure: racetape: racetape failed, so nothing was checked; see its message above'
    checks 5 test_hazards.py -k nothing
    AT_IMPORT=missing checks 2 test_troubles.py
    has outcomes '^test_troubles error: .*CalledProcessError'
    expect 4 "$racetape" record -o run.tape -- "$python" -m pytest --racetape test_hazards.py
    has err 'under racetape already'
}

AT_ONCE=2 side_by_side judges_each_test 'judges_each_test -n 2' \
    fails_both_sides accepts_known_hazards fails_outside_tests fails_if_cut_short keeps_statuses
same "what was left behind" "$(find tmp -name 'racetape*')" ''
