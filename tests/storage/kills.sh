#!/bin/bash
# Fifty kills at random moments of a process that replays samples, half of them with --keep-last.
# shellcheck source=tests/storage/replaying.sh
. "$(dirname "$0")/replaying.sh"
use_fake_driver
RANDOM=${SEED:-5}
names=({lock_missing_release,stream_event_recorded_late.fixed,fence_look_back.fixed,stream_pool_reuse,uninit_tail_not_computed.fixed}{,.inline})

# kill_run SAMPLE TRACE [PREFIX...]
kill_run() {
    local pid launcher status=0 delay=$(($# > 2 ? 0 : 20))
    rm -f pipe && mkfifo pipe
    "$racetape" record -o "$2" -- "${@:3}" "$replay" -s -d $delay -r 1000000 "$1" >pipe 2>err &
    launcher=$!
    read -r _ pid <pipe
    (($# == 2)) || await has_dropped "$2"
    sleep "0.0$((RANDOM % 3))$((RANDOM % 10))"
    kill -KILL "$pid"
    wait $launcher || status=$?
    same "the status of $2" $status 137
}

kills=0
for name in "${names[@]}"; do
    cp -r "$(sample "$name")" "$name.tape"
    hazards_in "$name.tape" >whole
    for _ in 1 2 3 4 5; do
        trace=$name.$((++kills)).tape
        if ((kills % 2)); then
            kill_run "$name.tape" "$trace"
        else
            kill_run "$name.tape" "$trace" "${tiny_ring[@]}"
            (($(bytes_in "$trace") <= tiny_limit)) || fail "$trace has $(bytes_in "$trace") bytes"
        fi
        expect_nothing_invented "$trace" whole
        has "$trace.err" 'cut short'
        ! grep 'chunks are missing\|no recorded launch' "$trace.err" || fail "$trace has lost its middle"
        if [ -s whole ] && ((kills % 2 == 0)); then
            expect 1 "$racetape" report "$trace.db"
        fi
        expect 0 "$racetape" record -o "$trace" --force -- true
        same "what --force left of $trace" "$(ls -A "$trace")" run
    done
done
same "the number of kills" $kills 50
