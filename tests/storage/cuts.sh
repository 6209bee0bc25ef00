#!/bin/bash
# A trace that is cut within its launches, or whose beginning is dropped, never shows a hazard that
# the whole one lacks.
# SAMPLES='*' CUTS=40 tries more.
# shellcheck source=tests/storage/replaying.sh
. "$(dirname "$0")/replaying.sh"
use_fake_driver
RANDOM=${SEED:-5}
cuts=${CUTS:-6}
defaults=(false_alarm_flag_queue lock_missing_acquire early_exit_barrier stream_double_buffer
    stream_flag_between {mbarrier_slot_not_awaited,graph_branch_forked_early,uninit_tail_not_computed}.fixed)
read -ra patterns <<<"${SAMPLES:-${defaults[*]/%/*}}"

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
    for ((i = 0; i < cuts / 6; i++)); do
        drop_from "$1" "$name.tape" $((2 * tiny_limit / size + 10 + RANDOM % 10))
    done
}

# drop_from SAMPLE TRACE ROUNDS
drop_from() {
    expect 0 "$racetape" record -o "$2" --force -- "${tiny_ring[@]}" "$replay" -s -r "$3" "$1"
    if has_dropped "$2"; then
        expect_nothing_invented "$2" whole
        # A real run with --keep-last has no repeats, whose originals it could lose.
        "$racetape" dump "$1" | grep -q ' original=[1-9]' ||
            same "what analyze says of the end of $2" "$(cat "$2.err")" ""
    else
        drop_from "$1" "$2" $((2 * $3))
    fi
}

for pattern in "${patterns[@]}"; do
    for trace in "$tests"/samples/$pattern; do
        [ ! -d "$trace" ] || cut_sample "$trace"
    done
done

# A cut may take the free between two allocations of one address.
cuts=18 cut_sample "$(sample heap_reuse.fixed)"
