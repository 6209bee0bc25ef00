#!/bin/bash
# The formats of query, the views that sum up, and that query only reads.
# shellcheck source=tests/support/databases.sh
. "$(dirname "$0")/../support/databases.sh"

database racy blocks_write_back
same "by kernel" "$(ask racy.db 'SELECT kernel, hazards FROM hazards_by_kernel')" 'deposit(),2'
same "by line" "$(ask racy.db 'SELECT line, hazards FROM hazards_by_line' | xargs)" '14,1 22,2'
same "by variable" "$(ask racy.db 'SELECT variable, errors FROM hazards_by_variable')" table,2
same "the version" "$(ask racy.db 'PRAGMA user_version')" 1

odd="SELECT -1 AS n, 1.5 AS real, NULL AS none, '=a,\"b\"' || char(27) AS text, x'00ff' AS blob;"
expect 0 "$racetape" query racy.db "$odd"
same "the table" "$(cat out)" 'n   real  none  text        blob
-1  1.5         =a,"b"\x1b  00FF'
same "the CSV" "$(ask racy.db "$odd")" $'-1,1.5,,"\'=a,""b""\e",00FF'
expect 0 "$racetape" query racy.db "$odd" --format JSON
same "the JSON" "$(jq -c . out)" '[{"n":-1,"real":1.5,"none":null,"text":"=a,\"b\"\u001b","blob":"00FF"}]'

cp racy.db before.db
for sql in 'DELETE FROM findings' "VACUUM INTO 'copy.db'" "ATTACH 'other.db' AS other" \
    'PRAGMA user_version = 9' 'PRAGMA journal_mode = WAL' 'CREATE TABLE t (a)' 'DROP VIEW hazards' \
    'SELECT 1; SELECT 2' '' 'SELECT * FROM nothing'; do
    expect 2 "$racetape" query racy.db "$sql"
done
cmp racy.db before.db || fail "query changed the database"
