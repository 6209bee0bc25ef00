#!/bin/bash
# What report, query, diff, info and dump print, and wrong usage.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
racy=$tests/samples/blocks_write_back.tape
expect 0 "$racetape" analyze "$racy" -o racy.db
expect 0 "$racetape" analyze "$tests/samples/blocks_write_back.fixed.tape" -o 'file:fixed?.db'
mv 'file:fixed?.db' fixed.db
expect 0 "$racetape" analyze "$tests/samples/bulk_tensor_map.tape" -o unchecked.db

expect 1 "$racetape" report racy.db
same "the first line" "$(head -n 1 out)" "Summary: 2 errors, 0 warnings, 0 infos in 1 launch of 1 kernel"
has out '^#1 error: race in global memory \(WAR\) between blocks'
has out '^  read .*blocks_write_back.cu:14 by thread \([0-9,]+\) of block \([0-9,]+\)$'
has out '\| table\[t\] = copy\[t\];'
has out '^  memory +table, byte [0-9]+ of 512'
has out '^  launched +main at .*blocks_write_back.cu:27$'

expect 1 "$racetape" report racy.db --format json
same "the JSON report" "$(jq -c '[.summary.errors, .summary.whole, (.hazards[0] | .line1, .line2, .kernel,
    (.witnesses[0] | .variable, .sides[1].role, (.launch_stack | map(select(.system | not))[0].line)))]' out)" \
    '[2,true,14,22,"deposit()","table","write",27]'
same "the remedy in JSON" "$(jq -r '.hazards[0] | "\(.remedy),\(.outcome)"' out)" \
    "$(ask racy.db 'SELECT remedy, outcome FROM explanations WHERE hazard = 1')"
expect 3 "$racetape" report unchecked.db --format json
same "the unchecked kernels" "$(jq -c '[.hazards, .unchecked[0].wholly]' out)" '[[],false]'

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
    'SELECT 1; SELECT 2' '' 'SELECT * FROM nothing'; do
    expect 2 "$racetape" query racy.db "$sql"
done
cmp racy.db before.db || fail "query changed the database"

expect 1 "$racetape" diff fixed.db racy.db
has out '^Summary: 2 new, 0 fixed, 0 unchanged$'
has out '^new +[0-9a-f]{16} error: race .*:14 and .*:22$'
expect 0 "$racetape" diff racy.db fixed.db
has out '^Summary: 0 new, 2 fixed, 0 unchanged$'
expect 0 "$racetape" diff racy.db racy.db
has out '^Summary: 0 new, 0 fixed, 2 unchanged$'
expect 3 "$racetape" diff fixed.db unchecked.db
expect 0 "$racetape" diff fixed.db unchecked.db --allow-unchecked
mkdir lost.tape && cp -r "$racy/run" lost.tape
expect 0 "$racetape" analyze lost.tape -o lost.db
expect 3 "$racetape" diff racy.db lost.db
has out '0 fixed, 0 unchanged, 2 not covered$'
expect 2 "$racetape" diff racy.db missing.db

expect 0 "$tests/demo.sh" "$racetape"
has out '^(No GPU|Recording).*(sample|GPU)'
has out '^#1 error: race in shared memory'

template=a_template_whose_name_is_too_long_to_be_shown_with_its_arguments
expect 0 "$edit_trace" "$tests/samples/cross_stream_no_event.tape" two.tape instances $template
expect 0 "$racetape" info two.tape
same "the instances told apart" "$(grep -o "$template<[0-9]*>" out | sort -u | wc -l)" 2
expect 0 "$edit_trace" "$racy" one.tape instances $template
expect 0 "$racetape" info one.tape
has out " $template<\.\.\.>"
expect 0 "$racetape" info "$racy"
has out '^binary +1 +[0-9]+  deposit\(\)$'
expect 0 "$racetape" dump "$racy"
has out '^launch id=1 .*grid\[0\]=10 .*block\[0\]=128'
same "the warps" "$(grep -c '^warp ' out)" 40
has out '^  write shared address=0x400 bytes=0xf count=1 stride=0 lane_stride=4 '

expect 2 "$racetape" analyze "$racy" -o fixed.db
has err 'exists; --force'
expect 0 "$racetape" report fixed.db
expect 0 "$racetape" analyze "$racy" -o fixed.db --force
expect 1 "$racetape" report fixed.db
for words in '' frobnicate analyze "analyze x" 'analyze x -o y -j 0' 'report' 'report racy.db racy.db' \
    'report racy.db --format xml' 'report racy.db --force' check 'query racy.db'; do
    # shellcheck disable=SC2086
    expect 2 "$racetape" $words
    has err 'racetape'
done
expect 2 "$racetape" analyze "$racy" -o missing/run.db
has err 'cannot create missing/run.db: No such file'
"$racetape" report racy.db >/dev/full 2>err
same "the status with a full disk" $? 2
