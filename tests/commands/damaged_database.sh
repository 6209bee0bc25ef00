#!/bin/bash
# Whichever sector of a database or a shard is lost, no command gives a wrong answer.
# shellcheck source=tests/released/facts.sh
. "$(dirname "$0")/../released/facts.sh"
edit_database=$(dirname "$racetape")/tests/html/edit_database

# each_sector FILE COMMAND...: calls it with each sector of bad.db zeroed, but for those that were zero.
each_sector() {
    local sector count=0
    for sector in $(od -v -An -tx8 -w512 "$1" | grep -n '[1-9a-f]' | cut -d: -f1); do
        cp "$1" bad.db
        dd if=/dev/zero of=bad.db bs=512 seek=$((sector - 1)) count=1 conv=notrunc status=none
        "${@:2}" || fail "$2 of $1 with sector $((sector - 1)) zeroed"
        count=$((count + 1))
    done
    ((count > 2)) || fail "$1 has only $count sectors"
}

is_refused() {
    "$racetape" report bad.db >out 2>err
    [[ $? = 2 && ! -s out && -s err ]]
}

# Without a checksum, what lies between the rows can be lost unnoticed.
is_refused_or_right() {
    "$racetape" report bad.db --format json >out 2>err
    [ $? = 2 ] || cmp -s out right.json
}

merges_rightly_or_not() {
    rm -f merged.db
    "$racetape" merge -o merged.db bad.db "$1" 2>err
    [ $? = 2 ] || cmp -s merged.db racy.db
}

racy=$tests/samples/cross_stream_no_event.tape
expect 0 "$racetape" analyze "$racy" -o racy.db
expect 0 "$racetape" analyze "$tests/samples/loop_carried_scalar.fixed.tape" -o clean.db
each_sector racy.db is_refused
each_sector clean.db is_refused

LC_ALL=C sed 's/consume/CONSUME/' racy.db >bad.db
for words in 'report bad.db' 'report clean.db --baseline bad.db' 'diff clean.db bad.db' 'explain bad.db 1' \
    'query bad.db VALUES(1)' 'suppress bad.db 1 --reason x'; do
    # shellcheck disable=SC2086
    expect 2 "$racetape" $words
    has err "cannot read bad.db: it is damaged; run 'racetape analyze'"
done

# What users do with an SQLite client is no damage.
for sql in 'CREATE INDEX mine ON findings (class)' VACUUM ANALYZE 'PRAGMA journal_mode = WAL' \
    "UPDATE recording SET command = printf('%.5000c', 'x')"; do
    cp racy.db edited.db
    expect 0 "$edit_database" edited.db "$sql"
    expect 1 "$racetape" report edited.db
    rm -f edited.db-*
done

unpack flag.inline.db
for name in flag.inline edited; do
    expect 1 "$racetape" report $name.db --format json
    mv out right.json
    each_sector $name.db is_refused_or_right
done

for shard in 0 1; do
    expect 0 "$racetape" analyze "$racy" -o shard$shard.db --shard $shard/2
done
each_sector shard0.db merges_rightly_or_not shard1.db
each_sector shard1.db merges_rightly_or_not shard0.db
