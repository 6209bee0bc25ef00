#!/bin/bash
# Every command tells a missing file, an empty one, one of another kind and a newer one apart.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

# refuses COMMAND...: with each file of $causes in the place of FILE.
refuses() {
    for file in "${!causes[@]}"; do
        expect 2 "$racetape" "${@/FILE/$file}"
        has err "^racetape: cannot read $file: .*${causes[$file]}"
        same "the output of $* for $file" "$(cat out)" ""
    done
}

cp -r "$tests/samples/loop_carried_scalar.tape" run.tape
expect 0 "$edit_trace" run.tape newer.tape version 99
expect 0 "$racetape" analyze run.tape -o run.db
expect 0 "$racetape" analyze run.tape -o shard.db --shard 0/1
for kind in run shard; do
    cp $kind.db newer_$kind.db
    overwrite newer_$kind.db 63 '\x63'
done
cp run.db foreign.db && overwrite foreign.db 68 ELSE
head -c 9000 run.db >cut.db
mkdir hollow folder && touch nothing folder/file && echo text >text && mkfifo pipe

declare -A causes=(
    [missing]='No such file' [nothing]='the file is empty' [hollow]='an empty directory'
    [text]='not a racetape trace' [folder]='not a racetape trace' [pipe]='not a racetape trace'
    [foreign.db]='not a racetape trace' [newer.tape]='newer racetape'
    [run.db]='a database, not a trace' [shard.db]='a shard of an analysis, not a trace'
    [run.tape/run]='a piece of a trace' [run.tape/run/000000.seg]='a piece of a trace'
)
for command in info verify dump; do
    refuses $command FILE
done
refuses analyze FILE -o never.db
refuses analyze FILE -o never.db --shard 0/2
refuses analyze FILE -o never.db --follow --patience 0

causes=(
    [missing]='No such file' [nothing]='the file is empty' [pipe]='no regular file'
    [text]='not a racetape database' [foreign.db]='not a racetape database'
    [hollow]='a directory' [run.tape]="a directory.*run 'racetape analyze' on it"
    [shard.db]='only a shard' [newer_run.db]='newer racetape' [cut.db]='malformed'
)
for format in text json sarif html; do
    refuses report FILE --format $format
done
refuses report run.db --baseline FILE
refuses check --baseline FILE -- true
refuses diff FILE run.db
refuses diff run.db FILE
refuses explain FILE 1
refuses query FILE 'SELECT 1'
refuses suppress FILE 1 --reason none -o never.txt

causes=(
    [missing]='No such file' [nothing]='the file is empty' [pipe]='no regular file'
    [text]='not a shard' [foreign.db]='not a shard' [run.db]='a whole analysis, not a shard'
    [hollow]='a directory' [run.tape]="a directory.*run 'racetape analyze --shard' on it"
    [newer_shard.db]='newer racetape'
)
refuses merge -o never.db FILE
refuses merge -o never.db shard.db FILE
same "what the refusals left" "$(find . -name 'never*')" ""

cp newer_shard.db next.db.resume
expect 2 "$racetape" analyze run.tape -o next.db
has err 'cannot read next.db.resume: .*newer racetape'
cmp newer_shard.db next.db.resume || fail "the .resume file of a newer version was changed"
