#!/bin/bash
# What report, diff, info, dump and the demo print.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
racy=$tests/samples/blocks_write_back.tape
expect 0 "$racetape" analyze "$racy" -o racy.db
expect 0 "$racetape" analyze "$tests/samples/blocks_write_back.fixed.tape" -o 'file:fixed?.db'
mv 'file:fixed?.db' fixed.db
expect 0 "$racetape" analyze "$tests/samples/bulk_tensor_map.tape" -o unchecked.db

expect 1 "$racetape" report racy.db
same "the first line" "$(head -n 1 out)" \
    "Summary: 1 error, 0 warnings, 0 infos in 1 launch of 1 kernel; 1 more with the same causes"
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

# Sides that are no access of a kernel.
expect 0 "$racetape" analyze "$tests/samples/stream_result_copied_early.tape" -o host.db
edit_database=$(dirname "$racetape")/tests/html/edit_database
expect 0 "$edit_database" host.db "UPDATE sides SET work = 'host read' WHERE work = 'copy'"
for words in 'report host.db' 'report host.db --format sarif' 'report host.db --format html' 'explain host.db 1'; do
    # shellcheck disable=SC2086
    "$racetape" $words >out
    has out 'between[ ":]*the host and the GPU'
done
expect 0 "$edit_database" racy.db \
    "UPDATE sides SET work = 'exit', frame_id = NULL, user_frame_id = NULL, thread = NULL WHERE side = 2"
expect 1 "$racetape" report racy.db
has out '^  write +exit$'
