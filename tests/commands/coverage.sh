#!/bin/bash
# Reports say what was left out, what hung and what was hot. The traces are simulated from the samples.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

# edited SAMPLE EDIT NUMBER: analyzes it into edited.db.
edited() {
    rm -rf edited.tape
    expect 0 "$edit_trace" "$tests/samples/$1.tape" edited.tape "$2" "$3"
    expect 0 "$racetape" analyze edited.tape -o edited.db --force
}

expect 0 "$racetape" analyze "$tests/samples/cross_stream_no_event.tape" -o streams.db
edited cross_stream_no_event omit 1
expect 0 "$racetape" verify edited.tape
expect 0 "$racetape" info edited.tape
has out 'left out by name: 1$'
expect 0 "$racetape" report edited.db
has out '^Summary: .* in 1 launch of 1 kernel; 1 left out$'
has out '^Coverage: 1 of 2 launches and 1 of 2 kernels recorded, with omit$'
has out '^  0 of 1 launch, limited by name: produce'
expect 0 "$racetape" report edited.db --format json
same "the coverage in JSON" "$(jq -c '[.coverage[] | [.recorded, .left_out]] | sort' out)" '[[0,1],[1,0]]'
same "the number of the launch that is left" "$(ask edited.db 'SELECT id FROM launches')" 2
expect 0 "$racetape" diff streams.db edited.db
has out '0 fixed, 0 unchanged, 1 not covered'

edited loop_carried_scalar omit 1
expect 3 "$racetape" report edited.db
has out 'No kernel was recorded'

edited cross_stream_no_event.fixed stop 2
expect 0 "$racetape" verify edited.tape
expect 3 "$racetape" report edited.db
has out 'recording stopped at the size limit'
expect 0 "$racetape" report edited.db --allow-unchecked

edited cross_stream_no_event.fixed drop 1
expect 0 "$racetape" report edited.db
has out '^Coverage: 1 of 2 launches'
has out 'the first 1 made room'

edited blocks_write_back step 2
expect 1 "$racetape" report edited.db
has out '1 of 1 launch \(1 in part\), limited by blocks'
expect 7 "$racetape" report edited.db --error-exitcode 7
expect 2 "$racetape" report edited.db --error-exitcode 256

edited slab100.inline space 1
same "the spaces with only shared memory" "$(ask edited.db 'SELECT DISTINCT space FROM hazards')" shared
edited slab100.inline space 2
same "the spaces with only global memory" "$(ask edited.db 'SELECT DISTINCT space FROM hazards')" global

edited loop_carried_scalar.fixed stall 1
expect 3 "$racetape" report edited.db
has out '^A launch had not ended at the timeout'
has out '^  waiting +48 threads of 1 block at .*loop_carried_scalar.cu:[0-9]+$'
has out '\| __syncthreads'
has out 'block \(0,0,0\): threads 0-31, 64-79$'
expect 3 "$racetape" report edited.db --format json
same "the waiters in JSON" "$(jq -c '[.stalled[0].waiting_threads[].last_thread]' out)" '[31,79]'

for line in 51 56; do
    edited slab100.inline heat $line
    same "the samples, hottest first" "$(ask edited.db 'SELECT samples FROM hazards ORDER BY id' | xargs)" "70 70 70 0"
    same "the coldest line" "$(ask edited.db 'SELECT line1 FROM hazards WHERE id = 4')" $((107 - line))
done
expect 1 "$racetape" report edited.db
has out '^  profile +[0-9.]+% of the kernel time, 70 samples on these lines$'

# Races with another process or GPU are not checked, and each report says so.
expect 0 "$racetape" analyze "$tests/samples/loop_carried_scalar.fixed.tape" -o sharing.db
for shares in 0 1; do
    expect 0 "$(dirname "$racetape")/tests/html/edit_database" sharing.db \
        "UPDATE processes SET shares_memory = $shares"
    same "the summary" "$(ask sharing.db 'SELECT shares_memory FROM summary')" $shares
    for row in 'text another process or GPU' 'sarif another process or GPU' \
        'json "shares_memory":true' 'html "sharesMemory":1'; do
        expect 0 "$racetape" report sharing.db --format "${row%% *}"
        same "the mentions in ${row%% *}" "$(grep -c "${row#* }" out)" $shares
    done
done
