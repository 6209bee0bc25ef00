#!/bin/bash
# Hazards, copies and unchecked kernels by test, on samples that are replayed within tests.
# shellcheck source=tests/storage/replaying.sh
. "$(dirname "$0")/replaying.sh"
use_fake_driver

cat >job <<END
RACETAPE_CURRENT_TEST=streams "$replay" "$(sample cross_stream_no_event)"
RACETAPE_CURRENT_TEST=clean "$replay" "$(sample loop_carried_scalar.fixed)"
RACETAPE_CURRENT_TEST=unchecked "$replay" "$(sample bulk_tensor_map)"
RACETAPE_CURRENT_TEST=call "$replay" "$(sample blas_unchecked_copy)"
"$replay" -n -r 3 "$(sample loop_carried_scalar)"
"$replay" "$(sample missing_syncwarp)"
END
expect 1 "$racetape" check -o run -- sh job
db=run/run.db
same "the lines of each test's errors" "$(ask $db "SELECT DISTINCT test || ':' || class || ':' || line1
    FROM test_hazards JOIN hazards ON id = hazard WHERE severity = 'error' ORDER BY 1" | xargs)" \
    'call:api:19 round 1:race:12 round 2:race:12 round 3:race:12 streams:race:8'
same "the occurrences in duplicate launches" "$(ask $db "SELECT occurrences FROM hazards
    WHERE file1 GLOB '*/loop_carried_scalar.cu'")" 3
same "the copies of a test" "$(ask $db "SELECT work, sum(copies), sum(bytes) FROM test_copies
    WHERE test = 'clean' GROUP BY 1" | xargs)" fill,1,2048

# verdicts OPTIONS...: each test with the numbers of its failing hazards and unchecked kernels.
verdicts() {
    "$racetape" report $db --format json "$@" >report.json
    jq -r '[.tests[] | "\(.name):\(.failing | length):\(.unchecked)"] | join(" ")' report.json
}
same "the verdicts" "$(verdicts)" \
    'call:3:0 clean:0:0 round 1:1:0 round 2:1:0 round 3:1:0 streams:1:0 unchecked:0:1'
same "the hazards outside tests" "$(jq -c '[.hazards[] | select(.failing and .tests == []) | .file1
    | sub(".*/"; "")] | unique' report.json)" '["missing_syncwarp.cu"]'
same "the run's completeness" "$(jq .summary.incomplete report.json)" true
echo 'file=loop_carried_scalar.cu reason="known"' >known.supp
same "the verdicts with a suppression" "$(verdicts --suppressions known.supp --allow-unchecked)" \
    'call:3:0 clean:0:0 round 1:0:0 round 2:0:0 round 3:0:0 streams:1:0 unchecked:0:0'
same "the accepted run's completeness" "$(jq .summary.incomplete report.json)" false
same "the verdicts with a baseline" "$(verdicts --baseline $db)" \
    'call:0:0 clean:0:0 round 1:0:0 round 2:0:0 round 3:0:0 streams:0:0 unchecked:0:0'

expect 1 "$racetape" report $db
has out '^  test +streams$'
expect 1 "$racetape" report $db --test 'round 2'
has out '^Summary: 1 error, 0 warnings, 0 infos in round 2$'
has out '^  also in +round 1$'
lacks out 'cross_stream|missing_syncwarp|unchecked'
for format in json sarif html; do
    expect 1 "$racetape" report $db --test streams --format $format
    has out 'cross_stream_no_event'
    [ $format = html ] || lacks out 'loop_carried_scalar.cu'
done
expect 0 "$racetape" report $db --test clean --suppressions known.supp
lacks out Suppressed
lacks err .
expect 0 "$racetape" report $db --test 'round 3' --suppressions known.supp
has out '1 suppressed'
expect 3 "$racetape" report $db --test unchecked
expect 2 "$racetape" report $db --test round
has err "has no test 'round'"

# each_is_like_one STATUS OPTIONS TEST...: those tests fail.
each_is_like_one() {
    local options test
    read -ra options <<<"$2"
    expect "$1" "$racetape" report $db --each-test "${options[@]}"
    same "the reports of each test with '$2'" "$(<out)" \
        "$(for test in "${@:3}"; do "$racetape" report $db --test "$test" "${options[@]}"; done)"
}
each_is_like_one 1 '' call 'round '{1,2,3} streams unchecked
each_is_like_one 1 '--suppressions known.supp --allow-unchecked' call streams
each_is_like_one 0 "--baseline $db"
expect 2 "$racetape" report $db --each-test --format json
expect 2 "$racetape" report $db --each-test --test streams

# A base keeps the names of the tests whose launches follow it.
expect 0 "$racetape" record -o ring.tape -- "${tiny_ring[@]}" "$replay" -n -r 300 -s "$(sample loop_carried_scalar)"
expect 0 "$racetape" analyze ring.tape -o ring.db
same "what the ring has kept" "$(ask ring.db "SELECT left_out_launches > 0,
    launches = (SELECT count(*) FROM test_launches),
    (SELECT errors FROM tests WHERE test = 'round 300') FROM summary")" 1,1,1
rounds=$(ask ring.db 'SELECT count(DISTINCT test) FROM test_hazards')
expect 1 "$racetape" report ring.db
has out "^ +and $((rounds - 3)) more, which the view test_hazards lists"
expect 1 "$racetape" report ring.db --each-test
same "the reports that count the other tests" "$(grep -Ec "^ +and $((rounds - 4)) more," out)" "$rounds"
