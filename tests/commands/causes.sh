#!/bin/bash
# One finding for each cause, and advice that can be followed.
# shellcheck source=tests/support/databases.sh
. "$(dirname "$0")/../support/databases.sh"

# causes SAMPLE CAUSES: those of its errors and warnings, in the order of their ids.
causes() {
    database run "$1"
    same "the causes in $1" \
        "$(ask run.db "SELECT cause_id FROM hazards WHERE severity != 'info' ORDER BY id" | xargs)" "$2"
    expect 1 "$racetape" report run.db
    same "the hazards in full" "$(grep -Eo '^#[0-9]+' out | tr -d '#' | sort | xargs)" \
        "$(ask run.db "SELECT id FROM causes WHERE severity != 'info' ORDER BY id" | xargs)"
}

causes lock_missing_release '1 1'
causes lock_scope_too_narrow '1 1 1 1 1'
causes cp_async_one_group_short '1 1'
causes slab100 '1 2 3 2'
causes uninit_counter '1 1'
has out '^  same cause #2$'
has out '^    also at +.*uninit_counter.cu:8 \| '
expect 0 "$racetape" suppress run.db 1 --reason x -o first.supp
expect 1 "$racetape" report run.db --suppressions first.supp
has out '^#2 warning'
joined three loop_carried_scalar missing_syncwarp block_scope_atomic
same "the causes in three programs" "$(ask three.db 'SELECT hazards FROM causes' | xargs)" '1 1 1'

database informed early_exit_barrier
expect 0 "$racetape" report informed.db
has out '^Summary: 0 errors, 0 warnings, 1 info '
(($(wc -l <out) <= 5)) || fail "a clean run prints too much"
expect 0 "$racetape" report informed.db --show-infos
has out '^#1 info'
expect 1 "$racetape" report informed.db --fail-on info
has out '^#1 info'

database streams cross_stream_no_event
same "the streams" "$(ask streams.db 'SELECT stream FROM witness_sides' | xargs)" '1 2'
database streams stream_freed_while_in_use
same "the streams of a launch and a free" \
    "$(ask streams.db 'SELECT stream FROM witness_sides' | xargs)" '2 1'
database streams stream_result_copied_early
expect 1 "$racetape" report streams.db
has out '^  write .* in stream 1$'
has out '^  read .*\(copy\) in the default stream$'
lacks out 'lineinfo|values-at'

database bare stream_result_copied_early module app
for words in 'report bare.db' 'explain bare.db 1'; do
    # shellcheck disable=SC2086
    "$racetape" $words >out
    lacks out 'main\+0x|at offset'
done
expect 1 "$racetape" report bare.db
has out 'nvcc -lineinfo'
has out 'host code with -g'
database stores slab100
expect 1 "$racetape" report stores.db
has out 'record again with --values-at'

for sample in lock_missing_acquire lock_missing_acquire.inline; do
    database fence $sample
    expect 0 "$racetape" explain fence.db 1
    has out ' __threadfence$'
    lacks out '(acquire|release) \(device\)'
done
