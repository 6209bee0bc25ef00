#!/bin/bash
# --timeout and signals, against a program whose engines are fakes. The cases run side by side.
# shellcheck source=tests/storage/replaying.sh
. "$(dirname "$0")/replaying.sh"
use_fake_driver
clean=$(sample lock_missing_release.fixed)

expect_end() {
    local status=0
    wait "$launcher" || status=$?
    same "the status" $status "$1"
    ! kill -0 "$program" 2>/dev/null || fail "the program is still there"
    "$racetape" verify run.tape 2>&1 | grep 'its end is missing' && fail "the trace is not closed"
    records_in run.tape
}

# As another launcher would, so that no case races with a clock.
time_out() {
    await grep -q hanging program.out
    touch run.tape/.racetape/timeout
}

timeout_of_hung_kernel() {
    start --timeout 1h -- sh -c '(setsid sleep 600 & echo $! >orphan); "$@"; true' - "$replay" -H "$clean"
    time_out
    expect_end 124
    has records 'stall launch=1 cause=1'
    has records 'exit status=124 signal=15 parts=1'
    ! kill -0 "$(cat orphan)" 2>/dev/null || fail "an orphan has outlived the timeout"
}

timeout_of_stubborn_program() {
    start --timeout 1h -- "$replay" -c -H "$clean"
    time_out
    expect_end 124
    has program.err 'ignores SIGTERM'
    has records 'exit status=124 signal=9'
}

timeout_that_is_not_reached() {
    start --timeout 1h -- "$replay" "$clean"
    expect_end 0
    expect 0 "$racetape" verify run.tape
}

timeout_spares_the_pipe_of_a_shell() {
    # shellcheck disable=SC2016
    expect 124 bash -c 'exec "$@" > >(cat; touch spared)' - "$racetape" record -o run.tape --timeout 0.5 -- sleep 600
    has err 'timed out after 0.5 s'
    await test -e spared
}

unhandled_signal() {
    start -- "$replay" -H "$clean"
    await grep -q hanging program.out
    kill -TERM "$launcher"
    expect_end 143
    has records 'stall launch=1 cause=2'
}

ctrl_c_in_hung_kernel() {
    start -- "$replay" -c -H "$clean"
    await grep -q hanging program.out
    kill -INT "$launcher"
    expect_end 130
    has program.err 'seems to hang'
    has records 'stall launch=1 cause=2'
}

is_closed() {
    ! "$racetape" verify run.tape 2>&1 | grep -q 'process-.*its end is missing'
}

sigterm_in_hung_kernel() {
    start -- "$replay" -c -H "$clean"
    await grep -q hanging program.out
    kill -TERM "$launcher"
    await is_closed
    kill -USR1 "$program" || fail "a program that handles SIGTERM was ended"
    expect_end 125
    has program.err 'went on after a kernel seemed to hang'
    has records 'stall launch=1 cause=2'
}

ctrl_c_that_is_handled() {
    start -- "$replay" -c -r 300 -d 200 "$clean"
    kill -INT "$launcher"
    expect_end 0
    expect 0 "$racetape" verify run.tape
    same "the launches" "$(grep -c 'launch id' records)" 300
}

forked_child() {
    start --timeout 60 -- "$replay" -f "$clean"
    expect_end 0
    has program.out '^child'
    expect 0 "$racetape" verify run.tape
}

side_by_side timeout_of_hung_kernel timeout_of_stubborn_program timeout_that_is_not_reached \
    timeout_spares_the_pipe_of_a_shell unhandled_signal ctrl_c_in_hung_kernel \
    sigterm_in_hung_kernel ctrl_c_that_is_handled forked_child
