#!/bin/bash
# Launchers that share a trace, in mocks of the environments that torchrun, srun and MPICH give.
# shellcheck source=tests/storage/replaying.sh
. "$(dirname "$0")/replaying.sh"
use_fake_driver
program=("$replay" "$(sample lock_missing_release.fixed)")

# Each of these: JOB RANK COMMAND...
srun() {
    SLURM_JOB_ID=77 SLURM_STEP_ID=$1 SLURM_PROCID=$2 SLURM_STEP_NUM_TASKS=4 "${@:3}"
}
torchrun() {
    RANK=$2 WORLD_SIZE=4 MASTER_ADDR=127.0.0.1 MASTER_PORT=29500 TORCHELASTIC_RUN_ID=none \
        TORCHELASTIC_RESTART_COUNT=${ATTEMPT:-0} SLURM_JOB_ID=77 SLURM_PROCID=0 \
        TORCHELASTIC_ERROR_FILE=/tmp/torchelastic_$1/none_x/attempt_${ATTEMPT:-0}/$2/error.json "${@:3}"
}
hydra() {
    PMI_RANK=$2 PMI_SIZE=4 "${@:3}"
}

# run_job STATUS STARTER JOB [OPTIONS]: four ranks at once.
run_job() {
    local rank status launchers=()
    for rank in 0 1 2 3; do
        "$2" "$3" $rank "$racetape" record -o run.tape "${@:4}" -- "${program[@]}" >/dev/null 2>err$rank &
        launchers+=($!)
    done
    for rank in 0 1 2 3; do
        status=0
        wait "${launchers[rank]}" || status=$?
        same "the status of rank $rank of $2 $3 ($(cat err$rank))" $status "$1"
    done
}

# expect_ranks RANK...: plus one, as the records have them.
expect_ranks() {
    expect 0 "$racetape" verify run.tape
    records_in run.tape
    same "the ranks" "$(recorded_ranks)" "$*"
    same "the run parts" "$(count_parts run.tape 'run*')" $#
    same "the exits" "$(grep -c 'exit status=0 signal=0 parts=1' records)" $#
    has records "launchers=$(($# > 1 ? $# : 0))"
}

for starter in srun torchrun hydra; do
    rm -rf run.tape
    run_job 0 $starter 1
    expect_ranks 1 2 3 4
    has records "host=\"?$(hostname)"
    before=$(ls run.tape)
    run_job 125 $starter 2
    has err3 'exists; --force'
    same "the old trace" "$(ls run.tape)" "$before"
    for job in 3 4 5; do
        run_job 0 $starter $job --force
        expect_ranks 1 2 3 4
    done
    for rank in 3 1 0 2; do
        expect 0 $starter 6 $rank "$racetape" record -o run.tape --force -- "${program[@]}"
    done
    expect_ranks 1 2 3 4
done

# One rank alone is whole, and does not mix with another of the next job.
for starter in srun torchrun; do
    expect 0 $starter 7 2 "$racetape" record -o run.tape --force -- "${program[@]}"
    expect_ranks 3
    expect 125 $starter 8 1 "$racetape" record -o run.tape -- "${program[@]}"
done
expect 0 hydra 9 2 "$racetape" record -o run.tape --force -- "${program[@]}"
touch -d '1 hour ago' run.tape/.racetape/*
expect 125 hydra 10 1 "$racetape" record -o run.tape -- "${program[@]}"

# A batch script has the variables of a rank, but no step.
SLURM_JOB_ID=77 SLURM_PROCID=0 SLURM_NTASKS=4 expect 0 "$racetape" record -o run.tape --force -- "${program[@]}"
expect_ranks 1
same "the hidden files of a lone launcher" "$(count_parts run.tape '.*')" 0
run_job 125 srun 11

# A restart adds to the trace, since the attempt that failed is the one of interest.
run_job 0 torchrun 12 --force
ATTEMPT=1 run_job 0 torchrun 12 --force
expect_ranks 1 1 2 2 3 3 4 4

rm -r run.tape && mkdir -p run.tape/work && touch run.tape/work/thesis
run_job 125 srun 13 --force
same "what is left of a directory that is no trace" "$(find run.tape | paste -sd " ")" \
    'run.tape run.tape/work run.tape/work/thesis'

rm -r run.tape
program=("$replay" -s -r 200 "${program[1]}")
run_job 0 srun 14 --max-size 1M --keep-last
(($(bytes_in run.tape) <= 1 << 20)) || fail "four launchers have written $(bytes_in run.tape) bytes"
expect_ranks 1 2 3 4

# The launcher outside srun: each node must have a recorded process.
on_nodes() {
    # shellcheck disable=SC2016
    SLURM_JOB_ID=77 expect "$1" "$racetape" record -o run.tape --force -- sh -c 'for node in $0; do
        SLURM_STEP_ID=0 SLURM_PROCID=$node SLURM_STEP_NUM_NODES=3 SLURMD_NODENAME=n$node "$@"; done' \
        "$2" "$replay" "${program[4]}"
}
on_nodes 0 '0 1 1 2'
on_nodes 125 '0 1 1'
has err 'on some hosts of the job, no process was recorded'
expect 3 "$racetape" verify run.tape
SLURM_STEP_NUM_NODES=3 expect 0 srun 15 1 "$racetape" record -o run.tape --force -- "${program[@]}"
