#!/bin/bash
# Every command that reads traces, databases or shards opens those of racetape 0.1.0 whole.
# shellcheck source=tests/released/facts.sh
. "$(dirname "$0")/facts.sh"

expect 0 env -C "$tests/released" sha256sum --quiet --strict --check SHA256SUMS
same "the files without a checksum" \
    "$(cd "$tests/released" && find fixtures expected -type f | grep -vxFf <(cut -c 67- SHA256SUMS))" ''

for trace in "$fixtures"/*.tape; do
    name=$(basename "$trace" .tape)
    holds "$name.trace" trace_facts "$trace"
    unpack "$name.db"
    holds "$name.database" database_facts "$name.db"
    expect 0 "$racetape" analyze "$trace" -o "$name.new.db"
    expected=$name.analysis
    [ -e "$tests/released/expected/$expected" ] || expected=$name.database
    holds "$expected" database_facts "$name.new.db"
    holds "$name.comparison" comparison_facts "$name.db" "$name.new.db"
done

expect 0 "$racetape" report flag.inline.new.db --suppressions "$fixtures/flag.inline.supp"
expect 1 "$racetape" report flag.inline.new.db --baseline cluster.inline.db

unpack streams.inline.shard0
unpack streams.inline.shard1
expect 0 "$racetape" merge -o merged.db streams.inline.shard?
holds streams.inline.database database_facts merged.db

# Byte 2300 lies in the packets, so only the saved results can give the rows.
cp -r "$fixtures/streams.inline.tape" damaged.tape && chmod -R u+w damaged.tape
overwrite damaged.tape/process-*/000000.seg 2300 damage
expect 3 "$racetape" verify damaged.tape
unpack streams.inline.db.resume resumed.db.resume
expect 0 "$racetape" analyze damaged.tape -o resumed.db
holds streams.inline.database database_facts resumed.db
[ ! -e resumed.db.resume ] || fail "resumed.db.resume is left"
