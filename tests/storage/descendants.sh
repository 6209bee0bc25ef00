#!/bin/bash
# Processes that outlive the program, or use CUDA without the recorder. The cases run side by side.
# shellcheck source=tests/storage/replaying.sh
# shellcheck disable=SC2016
. "$(dirname "$0")/replaying.sh"
use_fake_driver
clean=$(sample lock_missing_release.fixed)
racy=$(sample lock_missing_release)
export replay clean racy

# checks STATUS SCRIPT [OPTION...]: the script follows a clean program.
checks() {
    expect "$1" "$racetape" check -o kept "${@:3}" -- sh -c '"$replay" "$clean"; '"$2"
}

late_descendant() {
    checks 1 '(sleep 2; "$replay" "$racy") &'
    has err 'the program has ended; waiting for sh'
    expect 0 "$racetape" verify kept/run.tape
}

detached_descendant() {
    checks 1 '(setsid sh -c "(sleep 0.3; \"\$replay\" \"\$racy\") &" &)'
}

daemon() {
    mkfifo pipe
    expect 0 "$racetape" record -o run.tape -- \
        sh -c '"$replay" "$clean"; (read -r _ <pipe; "$replay" "$racy" >/dev/null; touch done) &'
    expect 0 "$racetape" analyze run.tape -o run.db
    expect 3 "$racetape" report run.db
    has out 'sh \(process [0-9]+\) outlived the recording'
    expect 0 "$racetape" record -fo run.tape -- sh -c 'echo >pipe; until [ -e done ]; do sleep 0.05; done'
    expect 3 "$racetape" verify run.tape
    has err 'from another run'
}

harmless_daemon() {
    checks 0 'sleep 600 & echo $! >orphan'
    kill "$(cat orphan)" || fail "the orphan was ended"
}

timeout_while_waiting() {
    checks 4 '(while sleep 0.1; do :; done) &' --timeout 3
    has out 'ended at the timeout'
}

# unrecorded PREFIX...
unrecorded() {
    checks 3 "$* \"\$replay\" -t \"\$racy\"; true" --allow-unchecked
    has out 'replay \(process [0-9]+\) used CUDA without the recorder'
    expect 3 "$racetape" report kept/run.db
}

only_unrecorded() {
    expect 3 "$racetape" check -- env -i "$replay" -t "$racy"
    has out 'used CUDA without the recorder'
}

recorded_or_without_cuda() {
    checks 0 '"$replay" -t -f "$clean"; env -i "$replay" "$racy"; env -i sleep 0.2'
}

own_namespace() {
    local unshare='unshare --user --map-root-user --pid --fork'
    $unshare true 2>/dev/null || return 0
    checks 0 "$unshare"' "$replay" -t "$clean"'
}

side_by_side late_descendant detached_descendant daemon harmless_daemon timeout_while_waiting \
    'unrecorded env -i' 'unrecorded env -u RACETAPE_TRACE' 'unrecorded setsid env -i' only_unrecorded \
    recorded_or_without_cuda own_namespace
