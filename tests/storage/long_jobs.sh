#!/bin/bash
# Simulated training jobs give the same database with and without reuse, and in bounded memory.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
simulate=$(dirname "$racetape")/tests/storage/simulate_training
[ -e "$simulate" ] || skip "the simulator needs cmocka"

# job LAUNCHES OPTIONS...: makes run.db.
job() {
    rm -rf simulated.tape
    expect 0 "$simulate" "${@:2}" . "$1"
    expect 0 "$racetape" analyze simulated.tape -fo run.db
}

is_as_without_reuse() {
    RACETAPE_TEST_NO_REUSE=1 expect 0 "$racetape" analyze simulated.tape -fo plain.db
    cmp run.db plain.db || fail "reuse changes the database of $*"
}

for options in -e '-e -s 3' '-e -r' '-w -s 2'; do
    # shellcheck disable=SC2086
    job 400 -k 10 -b 3 $options
    expect 0 "$racetape" report run.db
    is_as_without_reuse "$options"
done
for options in -x '-x -e -s 2' '-x -w'; do
    # shellcheck disable=SC2086
    job 360 -k 10 -b 3 $options
    same "the read that lacks its wait" "$(ask run.db "SELECT kind, occurrences FROM hazards
        JOIN witnesses w ON hazard = hazards.id WHERE cause IS NULL")" RAW,6
    same "the counts" "$(ask run.db 'SELECT launches, kernels, launches_repeated FROM summary')" 360,10,350
    is_as_without_reuse "$options"
done

# A sanitizer's memory is not racetape's.
prlimit --as=$((16 << 30)) "$racetape" --version &>/dev/null || exit 0
command -v python3 >/dev/null || skip "the rest passed, but python3 is missing"

# stays_within MIB OPTIONS...: makes bounded.db.
stays_within() {
    expect 0 python3 -c 'import os, sys
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(usage.ru_maxrss)
sys.exit(status != 0)' "$racetape" analyze simulated.tape -fo bounded.db "${@:2}"
    (($(<out) <= $1 << 10)) || fail "the analysis has taken $(<out) KiB, and not $1 MiB"
}

rm -r simulated.tape
expect 0 "$simulate" . 1000000
stays_within 300
same "the launches" "$(ask bounded.db 'SELECT count(*), max(number) FROM launches')" 1000000,1000000
job 150000 -s 2
stays_within 64 --memory 64M
cmp run.db bounded.db || fail "the bound changes the database"
