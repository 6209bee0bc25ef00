#!/bin/bash
# The recorder in a simulated program that forks, resets, exits early and so on (scenarios.c). The mock
# of the driver prints "a+" for a launch that sends packets.
# tests/gpu/robustness.sh is the same for a real one.
# shellcheck source=tests/storage/replaying.sh
. "$(dirname "$0")/../storage/replaying.sh"
use_fake_driver
# shellcheck source=tests/recorder/mocked.sh
. "$tests/recorder/mocked.sh"

# play STATUS IMAGE ACTION...: leaves the program's output in "printed" and the messages in "messages".
play() {
    expect "$1" timeout 60 "$racetape" record -f -o 'a run.tape' --pool 64K --repeats record \
        "${options[@]}" -- "$mocks/play_launches" "$scratch/$2" "$scratch/binary" "${@:3}"
    mv out printed && mv err messages
    "$racetape" dump 'a run.tape' >text 2>err
}
options=()

# expect_trace STATUS LAUNCHES: of verify, and how many have all their seven warps.
expect_trace() {
    expect "$1" "$racetape" verify 'a run.tape'
    same "the launches" "$(grep -c '^launch ' text)" "$2"
    same "the warps" "$(grep -c '^  exit' text)" $((7 * $2))
}

threads() {
    play 0 "$1" threads
    expect_trace 0 320
}

choosing_among_threads() {
    options=(--launch-skip 100 --launch-count 50)
    play 0 inline a threads
    same "the chosen launches" "$(grep -c '^launch .* omission=0' text)" 50
}

forks() {
    play 0 "$1" a forks b
    expect_trace 0 2
}

leaving() {
    play 0 "$1" a _exit
    has messages 'cut short'
    expect_trace 3 1
    play 0 "$1" a exec
    same "the processes" "$(grep -c '^process ' text)" 2
    expect_trace 3 2
}

resetting() {
    play 0 "$1" a reset b reload a reload reset b
    expect_trace 0 4
    same "the contexts" "$(grep -c '^context ' text)" 3
    same "the kernels" "$(grep -c '^kernel ' text)" 4
}

# The drain still reads the pool, as it waits for a kernel that never reports.
resetting_during_exit() {
    play 0 "$1" busy a reset_during_exit
    ! grep 'cut short' messages || fail "the part was not closed"
}

waiting_after_fault() {
    local start=$SECONDS
    play 0 "$1" a fault cuCtxSynchronize reset busy b
    ((SECONDS - start >= 5)) || fail "exiting did not wait for the new context's kernel"
}

second_context() {
    play 0 binary second_context
    expect_trace 0 0
}

cancelling() {
    play 0 "$1" cancel a
    has printed returned
    expect_trace 0 1
}

# The interrupted thread holds a lock that closing needs. The status is the number of SIGUSR1.
exiting_in_handler() {
    play "$(kill -l USR1)" "$1" a exit_in_handler b
    expect_trace 3 1
}

exhausting() {
    play 0 "$1" exhaust a b
    same "the hints" "$(grep -c 'failed for lack of GPU memory' messages)" 1
}

expect_failure() {
    has messages "^racetape: recording failed: $1"
    has messages 'a process could not be recorded'
    same "the launches that ran" "$(grep -c '^[ab][-+]*$' printed)" "$2"
    has text '^failure '
}

# The launches after it would wait for ever for room in the pool.
overwriting() {
    play 125 "$1" a overwrite threads
    expect_failure 'the program has overwritten' 321
}

failing() {
    local call calls=(Subscribe EnableDomain EnableCallback AddPatchesFromFile AllocHost Alloc
        GetStreamHandle Memset MemcpyHostToDeviceAsync StreamSynchronize)
    [ "$1" = inline ] || calls+=(PatchInstructions PatchModule SetLaunchCallbackData)
    for call in "${calls[@]}"; do
        MOCK_FAILS=$call play 125 "$1" a b fault
        expect_failure 'cannot .*: out of memory; leave more memory free' 2
    done
}

# Of the trace, the program, its module and the cache.
paths_with_spaces() {
    mkdir 'my files' && cp "$mocks/play_launches" "$scratch/inline" 'my files'
    XDG_CACHE_HOME="$PWD/my cache" expect 0 timeout 60 "$racetape" check -o 'my files/the run' -- \
        'my files/play_launches' 'my files/inline' "$scratch/binary" a
    same "the engine" "$(ask 'my files/the run/run.db' 'SELECT engine FROM kernels')" inline
}

play 0 inline # Fills the cache.
side_by_side {exiting_in_handler,forks,resetting_during_exit,waiting_after_fault}\ binary \
    {threads,leaving,resetting,exhausting,overwriting,failing}\ {binary,inline} \
    'cancelling inline' choosing_among_threads second_context paths_with_spaces
