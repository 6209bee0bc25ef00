#!/bin/bash
# Fingerprints from run to run, diff, --baseline and --fail-on.
# shellcheck source=tests/support/databases.sh
. "$(dirname "$0")/../support/databases.sh"

# changes STATUS OLD NEW SUMMARY [WHY]
changes() {
    expect "$1" "$racetape" diff "$2.db" "$3.db"
    same "the diff of $2 and $3" "$(head -n 1 out)" "Summary: $4"
    [ $# = 4 ] || has out "^not covered .*: $5"
}

database racy blocks_write_back
database fixed blocks_write_back.fixed
database rerun blocks_write_back.inline
changes 0 racy rerun '0 new, 0 fixed, 2 unchanged'
database smaller blocks_write_back blocks 4
same "the smaller grid" "$(ask smaller.db 'SELECT grid_x, (SELECT whole FROM summary) FROM launches')" 4,1
changes 0 racy smaller '0 new, 0 fixed, 2 unchanged'
database moved blocks_write_back shift 10
same "the moved lines" "$(ask moved.db 'SELECT line1 FROM hazards' | xargs)" '24 32'
changes 0 racy moved '0 new, 0 fixed, 2 unchanged'

joined both loop_carried_scalar block_scope_atomic
joined one loop_carried_scalar.fixed block_scope_atomic
changes 0 both one '0 new, 1 fixed, 1 unchanged'
has out '^fixed .*loop_carried_scalar.cu:12'
has out '^unchanged .*block_scope_atomic.cu'
expect 1 "$racetape" diff one.db both.db --format json
same "the diff in JSON" "$(jq -c '[.summary.new, .summary.unchanged, (.hazards[] | .change, .space)]' out)" \
    '[1,1,"new","shared","unchanged","global"]'
expect 0 "$racetape" diff one.db both.db --fail-on never

database other loop_carried_scalar.fixed
changes 0 racy other '0 new, 0 fixed, 0 unchanged, 2 not covered' 'deposit\(\) did not run'
database sampled blocks_write_back.fixed step 2
changes 0 racy sampled '0 new, 0 fixed, 0 unchanged, 2 not covered' '.* only in part'
database partly bulk_tensor_map kernel 'deposit()'
changes 3 racy partly '0 new, 0 fixed, 0 unchanged, 2 not covered' '.* not checked in full'
database repeated blocks_write_back repeat 3
database crashed blocks_write_back.fixed status 1
changes 0 repeated crashed '0 new, 0 fixed, 0 unchanged, 2 not covered' 'the program failed'

database floats blocks_write_back kernel 'void deposit<float>(float*)'
database longer blocks_write_back.fixed kernel 'void deposit<float>(float*, int)'
changes 0 floats longer '0 new, 2 fixed, 0 unchanged'
database longer blocks_write_back.fixed kernel 'void deposit<float>(float*, int)' step 2
changes 0 floats longer '0 new, 0 fixed, 0 unchanged, 2 not covered' '.* only in part'
database ints blocks_write_back.fixed kernel 'void deposit<int>(int*)'
changes 0 floats ints '0 new, 0 fixed, 0 unchanged, 2 not covered' '.* did not run'

database streams cross_stream_no_event
for kernel in $(ask streams.db 'SELECT id FROM kernels'); do
    name=$("$racetape" query streams.db "SELECT name FROM kernels WHERE id = $kernel" --format json | jq -r '.[0].name')
    database half cross_stream_no_event.fixed kernel "$name"
    changes 0 streams half '0 new, 0 fixed, 0 unchanged, 1 not covered' '.* did not run'
done

database calls blas_unchecked_copy
database good_calls blas_unchecked_copy.fixed
changes 0 calls good_calls '0 new, 3 fixed, 0 unchanged'
changes 0 calls other '0 new, 0 fixed, 0 unchanged, 3 not covered' '.*the call may not have been made'
database no_kernels oversized_block
expect 0 "$(dirname "$racetape")/tests/html/edit_database" no_kernels.db \
    'DELETE FROM launches; DELETE FROM launch_counts; DELETE FROM kernels'
database launched oversized_block.fixed
changes 0 no_kernels launched '0 new, 1 fixed, 0 unchanged'
changes 0 no_kernels other '0 new, 0 fixed, 0 unchanged, 1 not covered' 'its file launched nothing'

expect 0 "$racetape" report moved.db --baseline racy.db
has out '^Baseline: 0 new, 0 fixed, 2 unchanged$'
expect 1 "$racetape" report both.db --baseline one.db
same "the hazards shown in full" "$(grep -c '^#' out)" 1
expect 1 "$racetape" report both.db --baseline one.db --format json
same "the changes in JSON" "$(jq -c '[.baseline.new, .summary.failing, ([.hazards[].change] | sort)]' out)" \
    '[1,1,["new","unchanged"]]'
expect 2 "$racetape" report racy.db --baseline missing.db
has err 'cannot read missing.db'

database severe uninit_accumulator
cp severe.db mild.db
expect 0 "$(dirname "$racetape")/tests/html/edit_database" mild.db "UPDATE findings SET severity = 'info'"
changes 1 mild severe '1 new, 0 fixed, 0 unchanged'
changes 0 severe mild '0 new, 0 fixed, 1 unchanged'

# A baseline accepts the kernels that it has as unchecked, each for its own reasons.
expect 0 "$racetape" report partly.db --baseline partly.db
has out '^  1 kernel is unchecked as in the baseline'
changes 0 partly partly '0 new, 0 fixed, 0 unchanged'
database renamed bulk_tensor_map kernel 'other()'
expect 3 "$racetape" report renamed.db --baseline partly.db
cp partly.db otherwise.db
expect 0 "$(dirname "$racetape")/tests/html/edit_database" otherwise.db "UPDATE gaps SET reason = 'another'"
expect 3 "$racetape" report otherwise.db --baseline partly.db

database warned missing_syncwarp
database informed early_exit_barrier
for row in 'racy 1 1 1 0' 'warned 0 1 1 0' 'informed 0 0 1 0'; do
    statuses=${row%% *}
    for severity in error WARNING info never; do
        "$racetape" report "${row%% *}.db" --fail-on $severity >out
        statuses+=" $?"
    done
    same "what --fail-on gives" "$statuses" "$row"
done
expect 3 "$racetape" report partly.db --fail-on never
expect 2 "$racetape" report racy.db --fail-on errors
