#!/bin/bash
# What analyze and merge replace, who may read their outputs, and what they leave behind.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
umask 022
cp -r "$tests/samples/loop_carried_scalar.tape" racy.tape
cp -r "$tests/samples/loop_carried_scalar.fixed.tape" clean.tape
chmod -R u+w,go+rX ./*.tape

only_own_files() {
    echo precious >mine.db && ln -s mine.db link.db && : >empty.db
    expect 0 "$racetape" analyze ../racy.tape -o shard.db --shard 0/1
    for name in mine link; do
        for words in 'analyze ../racy.tape' 'analyze ../racy.tape --shard 0/1' 'merge shard.db'; do
            # shellcheck disable=SC2086
            expect 2 "$racetape" $words -fo $name.db
            has err "will not replace $name.db: it is not a racetape database"
        done
    done
    same "the file that is not racetape's" "$(cat link.db)" precious
    expect 0 "$racetape" analyze ../racy.tape -fo empty.db
    expect 0 "$racetape" analyze ../racy.tape -fo shard.db
}

# The follower has claimed its output, and waits for the trace.
file_appears_meanwhile() {
    [ "${1:-}" != --force ] || expect 0 "$racetape" analyze ../clean.tape -o run.db
    "$racetape" analyze late.tape -o run.db --follow "$@" 2>follower &
    await grep -qs 'waiting for' follower
    rm -f run.db && echo precious >run.db
    cp -r ../racy.tape copy.tape && mv copy.tape late.tape
    wait $!
    same "the status" $? 2
    has follower 'will not replace run.db: it has appeared'
    same "the file that appeared" "$(cat run.db)" precious
    same "the drafts" "$(find . -name '*.draft')" ''
}

two_analyses_together() {
    local racy clean
    for _ in {1..20}; do
        rm -f run.db
        "$racetape" analyze ../racy.tape -o run.db 2>/dev/null &
        "$racetape" analyze ../clean.tape -o run.db 2>/dev/null
        clean=$?
        wait $!
        racy=$?
        same "the sum of the statuses" $((racy + clean)) 2
        expect $((racy == 0)) "$racetape" report run.db
        same "what they left" "$(echo run.db*)" run.db
    done
}

# Both wait for the lock on the file that they would resume from, until its holder lets go.
two_analyses_waiting() {
    local first second status
    coproc python3 -c 'import sqlite3
file = sqlite3.connect("run.db.resume")
file.execute("BEGIN IMMEDIATE")
input("locked\n")'
    read -ru "${COPROC[0]}"
    "$racetape" analyze ../racy.tape -o run.db &
    first=$!
    "$racetape" analyze ../racy.tape -o run.db &
    second=$!
    sleep 0.3
    echo >&"${COPROC[1]}"
    wait $first
    status=$?
    wait $second
    same "the sum of the statuses" $((status + $?)) 2
    expect 1 "$racetape" report run.db
}

# modes_are MODE FILE...
modes_are() {
    same "the mode of ${*:2}" "$(stat -c %a "${@:2}" | sort -u)" "$1"
}

permissions() {
    cp -r ../racy.tape run.tape
    expect 0 "$racetape" analyze run.tape -o open.db
    modes_are 644 open.db
    (umask 027 && expect 0 "$racetape" analyze run.tape -o masked.db)
    modes_are 640 masked.db
    expect 0 "$racetape" analyze run.tape -fo masked.db
    modes_are 640 masked.db
    chmod o-rx run.tape
    expect 0 "$racetape" analyze run.tape -fo open.db
    modes_are 640 open.db
    if chgrp 54321 run.tape 2>/dev/null; then
        expect 0 "$racetape" analyze run.tape -o other_group.db
        modes_are 600 other_group.db
    fi
    chmod 755 run.tape && chmod 600 run.tape/process-*/*.seg
    expect 0 "$racetape" analyze run.tape -o private.db
    expect 0 "$racetape" analyze run.tape -o shard.db --shard 0/1
    expect 0 "$racetape" merge -o merged.db shard.db
    expect 0 "$racetape" suppress private.db all --reason known -o private.supp
    modes_are 600 private.db shard.db merged.db private.supp
}

drafts() {
    expect 0 "$racetape" analyze ../racy.tape -o shard.db --shard 0/1
    expect 2 prlimit --fsize=20000 "$racetape" merge -o run.db shard.db
    same "what a failed write left" "$(echo run.db*)" 'run.db*'
    touch run.db.12345.draft run.db.my.draft
    expect 0 "$racetape" merge -o run.db shard.db
    same "what is left of a killed command" "$(echo run.db*)" 'run.db run.db.my.draft'
}

signal_while_writing() {
    expect 0 "$edit_trace" "$tests/samples/stream_double_buffer.tape" long.tape repeat 3000
    local drafts=()
    for _ in {1..20}; do
        "$racetape" analyze long.tape -o run.db &
        until drafts=(run.db.*.draft) && [[ -e ${drafts[0]} || -e run.db ]]; do :; done
        kill -TERM $! 2>/dev/null
        wait $!
        same "the drafts after SIGTERM" "$(find . -name '*.draft')" ''
        [ -e run.db ] || return 0
        rm -f run.db*
    done
    fail "the signal never came in time"
}

job_array() {
    expect 0 "$racetape" analyze ../clean.tape -o run.db
    export SLURM_ARRAY_TASK_COUNT=2 SLURM_ARRAY_TASK_ID=0
    expect 2 "$racetape" analyze ../racy.tape -o run.db
    has err 'run.db exists; --force'
    for SLURM_ARRAY_TASK_ID in 0 1; do
        expect 0 "$racetape" analyze ../racy.tape -fo run.db
    done
    same "what the array left" "$(echo run.*)" 'run.0.db run.1.db run.db.stale'
    expect 0 "$racetape" merge -o run.db run.?.db
    expect 1 "$racetape" report run.db
    same "what merge left" "$(echo run.db*)" run.db
}

side_by_side only_own_files file_appears_meanwhile 'file_appears_meanwhile --force' \
    two_analyses_together two_analyses_waiting permissions drafts signal_while_writing job_array
