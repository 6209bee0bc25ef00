#!/bin/bash
# An earlier run never passes for a new one, nor mixes with it, and is lost only to a new one.
# shellcheck source=tests/storage/replaying.sh
. "$(dirname "$0")/replaying.sh"
use_fake_driver
umask 022
clean=("$replay" -s "$(sample lock_missing_release.fixed)")
racy=("$replay" -s "$(sample lock_missing_release)")

# As on a full disk, with room for so many bytes in each file.
cramped() {
    prlimit --fsize="$1" "${@:2}" 2>&1 | cat >&2
    return "${PIPESTATUS[0]}"
}

is_mixed() {
    expect 3 "$racetape" verify mixed.tape
    has err 'from another run'
    expect 0 "$racetape" analyze mixed.tape -fo mixed.db
    expect 3 "$racetape" report mixed.db
    rm -r mixed.tape
}

# The two runs do the very same, so that only their identity tells them apart.
mixed_runs() {
    local name offset
    for name in a b; do
        expect 0 "$racetape" record -o $name.tape -- "${clean[@]}"
        mv $name.tape/process-* $name.tape/process
        expect 0 "$racetape" verify $name.tape
    done
    mkdir mixed.tape && cp -r a.tape/run b.tape/process mixed.tape && is_mixed
    cp -r a.tape mixed.tape && cp -r b.tape/process mixed.tape/second && is_mixed
    mkdir mixed.tape && cp -r a.tape/run "${clean[2]}"/process-* mixed.tape && is_mixed
    mkdir mixed.tape && cp -r "${clean[2]}/run" a.tape/process mixed.tape && is_mixed
    for name in process run; do
        mapfile -t a < <(LC_ALL=C grep -Pabo '\x89CHK' a.tape/$name/000000.seg | cut -d: -f1)
        mapfile -t b < <(LC_ALL=C grep -Pabo '\x89CHK' b.tape/$name/000000.seg | cut -d: -f1)
        for offset in 1 $((${#a[@]} / 2)) -1; do
            cp -r a.tape mixed.tape
            {
                head -c "${a[offset]}" a.tape/$name/000000.seg
                tail -c +$((b[offset] + 1)) b.tape/$name/000000.seg
            } >mixed.tape/$name/000000.seg
            is_mixed
        done
    done
}

# Traces of racetape 0.1.0 do not name their run, but count their processes.
mixed_released_runs() {
    cp -r "$tests/released/fixtures/predicted.inline.tape" mixed.tape && chmod -R u+w mixed.tape
    cp -r "$tests/released/fixtures/flag.inline.tape"/process-* mixed.tape/second
    expect 3 "$racetape" verify mixed.tape
    has err 'it has 2 processes, but its run had 1'
}

mixed_jobs() {
    local job rank
    for job in 1 2; do
        for rank in 0 1; do
            SLURM_JOB_ID=$job SLURM_STEP_ID=0 SLURM_PROCID=$rank SLURM_STEP_NUM_TASKS=2 \
                expect 0 "$racetape" record -o $job.tape -- "${clean[@]}"
        done
        expect 0 "$racetape" verify $job.tape
    done
    mkdir mixed.tape && cp -r 1.tape/*run-0 2.tape/*run-1 mixed.tape && is_mixed
}

follower_starts_first() {
    expect 0 "$racetape" record -o run.tape -- "${clean[@]}"
    "$racetape" analyze run.tape -o run.db --follow 2>follower &
    await grep -qs 'has ended already; waiting for a new run' follower
    expect 0 "$racetape" record -fo run.tape -- "${racy[@]}"
    wait $! || fail "--follow failed: $(cat follower)"
    expect 1 "$racetape" report run.db
    expect 0 "$racetape" analyze run.tape -o late.db --follow --patience 0.3
    has err 'no new run has begun'
    cmp run.db late.db || fail "a follower that starts late gives another database"
}

follower_of_failed_recording() {
    expect 0 "$racetape" record -o run.tape -- "${clean[@]}"
    "$racetape" analyze run.tape -o run.db --follow 2>follower &
    await grep -qs 'has ended already' follower
    expect 125 cramped 1000 "$racetape" record -fo run.tape -- \
        sh -c 'until [ -e run.db ]; do sleep 0.05; done; "$@"' - "${racy[@]}"
    wait $!
    same "the status of the follower" $? 2
    expect 3 "$racetape" report run.db
}

record_on_full_disk() {
    expect 0 "$racetape" record -o run.tape -- "${clean[@]}"
    cp -r run.tape before.tape
    for room in 0 30 400 1000; do
        expect 125 cramped $room "$racetape" record -fo run.tape -- "${racy[@]}"
        has err 'run.tape is still the earlier trace'
        expect 0 diff -r before.tape run.tape
    done
    mkdir program
    expect 126 "$racetape" record -fo run.tape -- ./program
    expect 0 diff -r before.tape run.tape
    SLURM_JOB_ID=1 SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2 \
        expect 125 cramped 0 "$racetape" record -fo run.tape -- "${racy[@]}"
    expect 0 diff -r before.tape "$(sed -n 's/.*the earlier trace is kept in //p' err)"
    expect 0 "$racetape" record -fo run.tape -- true
    same "what a new trace has" "$(ls -A run.tape)" run
}

record_replaces_only_its_own() {
    mkdir -p video/part && echo frames >video/part/000000.seg
    expect 125 "$racetape" record -fo video -- true
    same "the video" "$(cat video/part/000000.seg)" frames
    start -- "$replay" -H "${clean[2]}"
    expect 125 "$racetape" record -fo run.tape -- true
    has err 'another racetape is recording'
    kill "$launcher" && wait "$launcher"
    chmod 600 run.tape/run/*.seg
    expect 0 "$racetape" record -fo run.tape -- true
    same "the mode of the trace" "$(stat -c %a run.tape)" 700
}

# fails_and_leaves_nothing_stale COMMAND...
fails_and_leaves_nothing_stale() {
    expect 0 "$racetape" check -fo kept -- "${clean[@]}"
    same "what check keeps" "$(echo kept/*)" 'kept/run.db kept/run.tape'
    rm -rf before && cp -r kept before
    expect 2 "$@"
    has err 'the earlier database is now kept/run.db.stale'
    same "what a failed check leaves" "$(echo kept/*)" 'kept/run.db.stale kept/run.tape'
    expect 0 diff -r before/run.tape kept/run.tape
    cmp before/run.db kept/run.db.stale || fail "the earlier database is lost"
}

failed_check() {
    fails_and_leaves_nothing_stale "$racetape" check -fo kept -- no-such-program
    fails_and_leaves_nothing_stale "$racetape" check -fo kept --suppressions missing -- true
    fails_and_leaves_nothing_stale env -u FAKE_GPU "$racetape" check -fo kept -- true
    fails_and_leaves_nothing_stale cramped 400 "$racetape" check -fo kept -- "${racy[@]}"
    expect 0 "$racetape" check -fo kept -- "${clean[@]}"
    expect 2 cramped 60000 "$racetape" check -fo kept -- "${racy[@]}"
    same "what a failed analysis leaves" "$(echo kept/*)" 'kept/run.db.stale kept/run.tape'
    [ -n "$(hazards_in kept/run.tape)" ] || fail "the new trace is lost"
}

check_replaces_its_baseline() {
    expect 1 "$racetape" check -o kept -- "${racy[@]}"
    chmod go-rx kept/run.tape && chmod 640 kept/run.db
    expect 0 "$racetape" check -fo kept --baseline kept/run.db -- "${racy[@]}"
    same "the modes" "$(stat -c %a kept/* | xargs)" '600 700'
}

check_replaces_only_its_own() {
    mkdir -p one two/run.tape && echo precious | tee one/run.db >two/run.tape/thesis
    for name in one two; do
        expect 2 "$racetape" check -fo $name -- touch ran
        has err 'will not replace'
    done
    [ ! -e ran ] || fail "the program ran for nothing"
    expect 2 "$racetape" check -o three -- sh -c 'echo precious >three/run.db'
    same "the files" "$(cat one/run.db two/run.tape/thesis three/run.db | uniq -c | xargs)" '3 precious'
    expect 2 "$racetape" check -o four -- cp -r "${clean[2]}" four/run.tape
    expect 0 diff -r "${clean[2]}" four/run.tape
}

# The report is longer than a pipe holds, and nobody reads it.
check_is_interrupted() {
    mkdir tmp && mkfifo pipe
    exec 3<>pipe
    TMPDIR=tmp "$racetape" check -- true "$(printf %0100000d 0)" >pipe 2>err &
    read -r -n 1 <&3
    kill -TERM $!
    wait $!
    same "the status" $? 143
    same "what check left behind" "$(ls tmp)" ''
}

side_by_side mixed_runs mixed_released_runs mixed_jobs follower_starts_first \
    follower_of_failed_recording record_on_full_disk record_replaces_only_its_own failed_check \
    check_replaces_its_baseline check_replaces_only_its_own check_is_interrupted
