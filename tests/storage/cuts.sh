#!/bin/bash
# A trace that is cut within its launches never shows a hazard that the whole one lacks.
# SAMPLES='*' CUTS=40 tries more.
# shellcheck source=tests/storage/replaying.sh
. "$(dirname "$0")/replaying.sh"
use_fake_driver
RANDOM=${SEED:-5}
cuts=${CUTS:-6}
read -ra patterns <<<"${SAMPLES:-false_alarm_flag_queue* lock_missing_acquire* early_exit_barrier* \
    stream_double_buffer* mbarrier_slot_not_awaited.fixed* graph_branch_forked_early.fixed* \
    uninit_tail_not_computed.fixed* fence_grid_sync.fixed*}"

cut_sample() {
    local name size i
    name=$(basename "$1" .tape)
    expect 0 "$racetape" record -o whole.tape --force -- "$replay" -s "$1"
    hazards_in whole.tape >whole
    mv whole.tape "$name.tape"
    local segment=("$name".tape/process-*/000000.seg)
    size=$(wc -c <"${segment[0]}")
    for ((i = cuts; i-- > 0;)); do
        truncate -s $(((i * 32768 + RANDOM) * size / (cuts * 32768))) "${segment[0]}"
        expect_nothing_invented "$name.tape" whole
        has "$name.tape.err" 'not whole'
    done
    rm -r "$name.tape"
}

for pattern in "${patterns[@]}"; do
    for trace in "$tests"/samples/$pattern; do
        [ ! -d "$trace" ] || cut_sample "$trace"
    done
done
