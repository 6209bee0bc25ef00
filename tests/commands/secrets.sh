#!/bin/bash
# A secret of the command line reaches no file and no report, even from an older trace or database.
# shellcheck source=tests/support/databases.sh
. "$(dirname "$0")/../support/databases.sh"
words=(--api-key=hunter2 --max-tokens 100 https://me:hunter2@host/)
shown='--api-key=\*\*\* --max-tokens 100 https://\*\*\*@host/'

# hides COMMAND...: its output has the command, without the secret.
hides() {
    "$racetape" "$@" >out 2>err
    grep -q -- "$shown" out || fail "no command in the output of $*: $(cat out err)"
    lacks out hunter2
}

reports_hide() {
    for format in text json html; do
        hides report "$1" --format $format
    done
    "$racetape" report "$1" --format sarif >out
    lacks out hunter2
}

expect 0 "$edit_trace" "$tests/samples/loop_carried_scalar.tape" old.tape command "./program ${words[*]}"
hides info old.tape
hides dump old.tape
expect 0 "$racetape" analyze old.tape -o run.db
expect 0 "$racetape" analyze old.tape -o shard.db --shard 0/1
expect 0 "$racetape" merge -o merged.db shard.db
cmp run.db merged.db || fail "the shard gives another database"
lacks run.db hunter2
lacks shard.db hunter2
reports_hide run.db
expect 0 "$(dirname "$racetape")/tests/html/edit_database" run.db "UPDATE recording SET command = '${words[*]}'"
reports_hide run.db

"$racetape" record --help >/dev/null 2>&1 || skip "the rest passed, but this racetape has no recorder"
fake_gpu
expect 0 "$racetape" record -o new.tape -- sh -c "TOKEN=hunter2 true ${words[*]}" --password 'my hunter2'
hides info new.tape
has out 'TOKEN=\*\*\* true .* --password \*\*\*$'

[ -x "$racetape-profile" ] || skip "the rest passed, but this racetape has no profiler"
sed "s|mock_program|$(printf %s%%20 "${words[@]}")|" "$tests/released/fixtures/run.prof" >old.prof
has old.prof hunter2
hides profile --show old.prof
