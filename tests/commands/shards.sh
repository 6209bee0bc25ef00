#!/bin/bash
# Merged shards give the very database of a single analysis, and merge takes only a whole set.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

# merges_alike TRACE SHARDS
merges_alike() {
    rm -f ./*.db
    expect 0 "$racetape" analyze "$1" -o single.db
    for shard in $(seq "$2"); do
        expect 0 "$racetape" analyze "$1" -o "part$shard.db" --shard "$shard/$2"
    done
    expect 0 "$racetape" merge -o merged.db part*.db
    cmp single.db merged.db || fail "$2 shards of $1 differ from the single analysis"
}

join_samples all.tape
for shards in 1 2 7; do
    merges_alike all.tape $shards
done
for sample in cross_stream_no_event lock_missing_release.inline stream_double_buffer.inline slab100.inline; do
    expect 0 "$edit_trace" "$tests/samples/$sample.tape" $sample.tape repeat 3
    merges_alike $sample.tape 4
    merges_alike "$tests/samples/$sample.tape" 3
done
expect 0 "$edit_trace" "$tests/samples/heap_reuse.tape" huge.tape blocks 4294967296
merges_alike huge.tape 2

cp -r all.tape damaged.tape
for segment in damaged.tape/process-*[05]/000000.seg; do
    overwrite "$segment" $(($(wc -c <"$segment") * 9 / 10)) damage
done
merges_alike damaged.tape 3
has err 'not whole'

sample=$tests/samples/cross_stream_no_event.tape
merges_alike "$sample" 3
expect 2 "$racetape" merge -o merged.db part?.db
has err 'exists; --force'
expect 2 "$racetape" merge -o bad.db part1.db part3.db
has err 'shard 2/3 is missing'
expect 2 "$racetape" merge -o bad.db part?.db part1.db
has err 'the same shard'
expect 0 "$racetape" analyze "$tests/samples/cross_stream_no_event.fixed.tape" -o other.db --shard 2/3
expect 2 "$racetape" merge -o bad.db part1.db other.db part3.db
has err 'part1.db and other.db are shards of different traces'
expect 0 "$racetape" analyze "$sample" -o other.db --shard 0/2 --force
expect 2 "$racetape" merge -o bad.db part?.db other.db
has err 'one of 3 shards, but other.db one of 2'
expect 2 "$racetape" merge -o bad.db single.db
has err 'a whole analysis, not a shard'
expect 2 "$racetape" report part1.db
has err "only a shard.*racetape merge"
LC_ALL=C sed 's/consume/CONSUME/' part3.db >other.db
expect 2 "$racetape" merge -o bad.db part1.db part2.db other.db
has err 'other.db is damaged'
[ ! -e bad.db ] || fail "a refused merge left a database"
for shard in 4/3 1/0 1 a/b -1/2 '' auto; do
    expect 2 "$racetape" analyze "$sample" -o bad.db --shard "$shard"
    has err '^racetape: --shard'
done

# job_merges_alike NAME
job_merges_alike() {
    same "the shards of $1" "$(echo "$1".*.db)" "$1.0.db $1.1.db $1.2.db"
    expect 0 "$racetape" merge -o "$1.db" "$1".*.db
    cmp single.db "$1.db" || fail "the shards of $1 differ from the single analysis"
}

for task in 0 1 2; do
    SLURM_ARRAY_TASK_ID=$((10 + 5 * task)) SLURM_ARRAY_TASK_MIN=10 SLURM_ARRAY_TASK_STEP=5 \
        SLURM_ARRAY_TASK_COUNT=3 SLURM_PROCID=0 expect 0 "$racetape" analyze "$sample" -o array.db
    SLURM_PROCID=$task SLURM_STEP_NUM_TASKS=3 expect 0 "$racetape" analyze "$sample" -o step.db
done
job_merges_alike array
job_merges_alike step
SLURM_PROCID=0 SLURM_NTASKS=3 expect 0 "$racetape" analyze "$sample" -o batch.db
SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=3 expect 0 "$racetape" analyze "$sample" -o none.db --shard none
for name in batch none; do
    cmp single.db $name.db || fail "$name.db is no whole analysis"
done

if command -v mpirun >/dev/null; then
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
        expect 0 mpirun --oversubscribe -n 3 "$racetape" analyze "$sample" -o mpi.db
    job_merges_alike mpi
fi
