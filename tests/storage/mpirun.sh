#!/bin/bash
# Open MPI around the launcher and under it. Its "other host" is this one with an empty environment.
# shellcheck source=tests/storage/replaying.sh
. "$(dirname "$0")/replaying.sh"
use_fake_driver
env mpirun --version 2>/dev/null | grep -q 'Open MPI) 4' || skip "this machine has no Open MPI 4"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 TMPDIR=$scratch
mpirun=(mpirun --oversubscribe --bind-to none --mca oob_tcp_if_include lo --mca opal_if_do_not_resolve 1)
program=("$replay" "$(sample lock_missing_release)")

# expect_job TRACE RUN_PARTS
expect_job() {
    expect 0 "$racetape" verify "$1"
    records_in "$1"
    same "the ranks" "$(recorded_ranks)" '1 2 3 4'
    same "the run parts" "$(count_parts "$1" 'run*')" "$2"
}

expect 0 "${mpirun[@]}" -n 4 "$racetape" record -o run.tape -- "${program[@]}"
expect_job run.tape 4
has records 'launchers=4'
expect 125 "${mpirun[@]}" -n 4 "$racetape" record -o run.tape -- "${program[@]}"
expect_job run.tape 4
expect 0 "${mpirun[@]}" -n 4 "$racetape" record -o run.tape --force -- "${program[@]}"
expect_job run.tape 4
expect 0 "$racetape" analyze run.tape -o run.db
expect 1 "$racetape" report run.db

all_hang() {
    [ "$(grep -cs hanging hung)" = 4 ]
}
(await all_hang; touch run.tape/.racetape/timeout) &
expect 124 sh -c '"$@" >hung' - "${mpirun[@]}" -n 4 "$racetape" record -o run.tape --force \
    --timeout 1h -- "$replay" -H "${program[1]}"
records_in run.tape
same "the stalled launches" "$(grep -c 'stall launch=1 cause=1' records)" 4

cat >shell <<'END'
#!/bin/sh
shift
mkdir -p "$TMPDIR/other"
exec env -i PATH="$PATH" HOME="$HOME" TMPDIR="$TMPDIR/other" sh -c "$*"
END
chmod +x shell
mpirun+=(--mca plm_rsh_agent "$scratch/shell" --host 'localhost:2,other:2' -n 4)
expect 0 "$racetape" record -o 'two hosts.tape' -- "${mpirun[@]}" -x OWN=1 \
    sh -c 'printenv OWN && exec "$@"' - "${program[@]}"
same "the user's own variables" "$(grep -c '^1$' out)" 4
expect_job 'two hosts.tape' 1

OMPI_MCA_mca_base_env_list=OWN=2 expect 0 "$racetape" record -o list.tape -- "${mpirun[@]}" \
    sh -c 'printenv OWN && exec "$@"' - "${program[@]}"
same "the user's own list" "$(grep -c '^2$' out)" 4
expect_job list.tape 1

expect 125 "$racetape" record -o lost.tape -- "${mpirun[@]}" --mca mca_base_env_list OWN=3 "${program[@]}"
has err 'on some hosts of the job, no process was recorded'
expect 3 "$racetape" verify lost.tape
