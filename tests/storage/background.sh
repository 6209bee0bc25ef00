#!/bin/bash
# check analyzes while the program runs, and ends with the database of an analysis afterwards.
# shellcheck source=tests/storage/replaying.sh
. "$(dirname "$0")/replaying.sh"
use_fake_driver

# checks STATUS [OPTIONS] -- PROGRAM...
checks() {
    expect "$1" "$racetape" check -o kept "${@:2}"
    is_as_afterwards
}

is_as_afterwards() {
    "$racetape" analyze kept/run.tape -o plain.db -j 1 2>/dev/null
    cmp kept/run.db plain.db || fail "check and analyze differ"
    same "what check leaves" "$(cd kept && echo *)" 'run.db run.tape'
}

# start_check SCRIPT ARGUMENT [OPTIONS]: the program runs the script, and then waits for end_check.
start_check() {
    mkfifo gate
    "$racetape" check -o kept "${@:3}" -- sh -c "$1; read -r _ <gate" "$replay" "$2" >out 2>err &
    checker=$!
}

end_check() {
    echo >gate
    wait "$checker"
    same "the status of check" $? "$1"
}

child_named() {
    grep -hs "^[0-9]* ($1) . $checker " /proc/[0-9]*/stat | cut -d ' ' -f 1
}

# shellcheck disable=SC2016
once='"$0" "$1"'

slowly() {
    checks "$1" -- "$replay" -s -r 8 -d 12000 "$(sample "$2")"
}

shows_first_hazard() {
    start_check "$once" "$(sample loop_carried_scalar.inline)"
    await grep -qs 'so far' err
    has err '^racetape: so far, error: race in shared memory \(WAR\) at .*scalar.cu:12 and .*:10 in iter'
    lacks out Summary
    same "the niceness of the follower" "$(cut -d ' ' -f 19 "/proc/$(child_named racetape)/stat")" $(($(nice) < 9 ? $(nice) + 10 : 19))
    end_check 1
    same "the lines on standard error" "$(wc -l <err)" 1
    is_as_afterwards
}

passes_over_suppressed_hazards() {
    echo 'file=*/loop_carried_scalar.cu reason=known' >known.supp
    start_check "$once; sleep 0.5; \"\$0\" $(sample blocks_write_back)" \
        "$(sample loop_carried_scalar)" --suppressions known.supp
    await grep -qs 'so far' err
    has err 'so far, .*blocks_write_back.cu'
    end_check 1
}

# The launch is not read again, so damage to its packets changes nothing.
keeps_results() {
    start_check "$once" "$(sample loop_carried_scalar)"
    await grep -qs 'so far' err
    local segment=(kept/racetape-*/run.tape/process-*/*.seg)
    local packets
    packets=$(LC_ALL=C grep -obUaP '\x89CHK\x02' "${segment[0]}" | head -n 1 | cut -d: -f1)
    overwrite "${segment[0]}" $((packets + 64)) damage
    end_check 1
    lacks out 'not whole'
    expect 3 "$racetape" verify kept/run.tape
}

outlives_its_follower() {
    start_check "$once" "$(sample cross_stream_no_event)"
    await grep -qs 'so far' err
    kill -9 "$(child_named racetape)"
    local cache=(kept/racetape-*/background/*.resume)
    overwrite "${cache[0]}" $(($(wc -c <"${cache[0]}") - 40)) damage
    end_check 1
    is_as_afterwards
}

has_lost_a_chunk() {
    sleep 0.1
    "$racetape" verify racetape-*/run.tape 2>&1 | grep -q 'cannot read the chunk'
}

start_discarding() {
    # shellcheck disable=SC2016
    TMPDIR=$PWD RACETAPE_TEST_KEPT_BYTES=0 "$racetape" check -- sh -c \
        'until [ -e gate ]; do "$0" -s -r 3 "$1"; sleep 0.2; done' \
        "$replay" "$(sample "$1")" >out 2>err &
    checker=$!
    await has_lost_a_chunk
}

discards_packets() {
    start_discarding "$1"
    end_check 0
    has out '^Summary: 0 errors, 0 warnings, 0 infos in [0-9]+ launches of 1 kernel$'
    same "its messages" "$(<err)" ''
}

has_discarded() {
    compgen -G 'racetape-*/background/discarded' >/dev/null
}

misses_discarded_packets() {
    start_discarding "$1"
    await has_discarded
    kill -9 "$(child_named racetape)"
    rm racetape-*/background/*.resume
    end_check 3
    has err 'discarded during the run are needed after all'
}

# After each chunk, in which equal launches of the inline engine become known one by one.
follows_samples() {
    local name following=${replay%/*/*}/unit/following_test
    [ -e "$following" ] || return 0
    for name in {loop_carried_scalar,cross_stream_no_event,lock_missing_release}{,.fixed}.inline; do
        expect 0 "$racetape" record -o "$name.tape" -- "$replay" -s -r 2 "$(sample "$name")"
    done
    expect 0 "$following" ./*.tape
}

tells_a_terminal() {
    mkfifo gate
    export racetape replay sample=$tests/samples/loop_carried_scalar.fixed.tape
    # shellcheck disable=SC2016
    SHELL=/bin/sh script -qefc '"$racetape" check -- sh -c "$replay $sample; read -r _ <gate"' \
        terminal </dev/null >/dev/null &
    checker=$!
    await grep -qs 'racetape: after' terminal
    end_check 0
    has terminal '^racetape: after [0-9]+ s, 1 launch and 0.0 MiB of events; 100% .* from iterate'
}

is_gone() {
    ! grep -qs ') [^Z] ' "/proc/$1/stat"
}

follower_ends_with_check() {
    start_check "$once" "$(sample loop_carried_scalar.fixed)"
    await grep -qs 'done' out
    local child launcher
    child=$(child_named racetape) launcher=$(child_named racetape-record)
    [[ $child && $launcher ]] || fail "check lacks a child"
    kill -9 "$checker"
    await is_gone "$child"
    echo >gate
    await is_gone "$launcher"
}

side_by_side 'slowly 1 cross_stream_no_event' 'slowly 1 lock_missing_release.inline' \
    'slowly 0 lock_missing_release.fixed' shows_first_hazard passes_over_suppressed_hazards \
    keeps_results outlives_its_follower follower_ends_with_check tells_a_terminal \
    'discards_packets loop_carried_scalar.fixed.inline' follows_samples \
    'misses_discarded_packets loop_carried_scalar.fixed.inline'
