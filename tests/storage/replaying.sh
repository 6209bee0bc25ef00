# shellcheck shell=bash
# What the tests of storage share: a launcher with a fake driver, and a program that replays samples.
# shellcheck source=tests/support/shell.sh
. "$(dirname "${BASH_SOURCE[0]}")/../support/shell.sh"
replay=$(dirname "$racetape")/tests/storage/replay

# Before a program, to give it a smaller limit than --max-size takes.
tiny_limit=$((96 << 10))
# shellcheck disable=SC2034
tiny_ring=(env RACETAPE_MAX_BYTES="$tiny_limit" RACETAPE_KEEP_LAST=1)

use_fake_driver() {
    [ -e "$replay" ] || skip "this racetape has no recorder"
    fake_gpu
    unset "${!SLURM_@}" "${!OMPI_COMM_@}" "${!PMI@}" RANK
}

sample() {
    echo "$tests/samples/$1.tape"
}

# hazards_in TRACE: one to a line, sorted. It leaves TRACE.db.
hazards_in() {
    "$racetape" analyze "$1" -o "$1.db" --force -j 1 2>"$1.err" || echo "no database: $(cat "$1.err")"
    ask "$1.db" 'SELECT DISTINCT class, space, severity, line1, line2 FROM hazards' | sort
}

# expect_nothing_invented TRACE FILE: FILE has the hazards of the whole run. A host's line may be
# unknown, since its stack is written later than the call.
expect_nothing_invented() {
    local hazard
    while read -r hazard; do
        grep -Eqx -- "$(sed -E 's/,(,|$)/,[0-9]*\1/g; s/,$/,[0-9]*/' <<<"$hazard")" "$2" ||
            fail "$1 has $hazard, and the whole run only: $(xargs <"$2")"
    done < <(hazards_in "$1")
}

# start ARGUMENTS...: of record. Sets launcher and program to their pids, once the program is ready.
# shellcheck disable=SC2034
start() {
    env --default-signal=INT "$racetape" record -o run.tape "$@" >program.out 2>program.err &
    launcher=$!
    await grep -qs ready program.out
    read -r _ program <program.out
}

has_dropped() {
    local segments=("$1"/process-*/*.seg)
    [[ ${segments[0]} > ${segments[0]%/*}/000000.seg ]]
}

bytes_in() {
    find "$1" -type f -printf '%s\n' | awk '{ sum += $1 } END { print sum + 0 }'
}

# records_in TRACE: into the file records.
records_in() {
    "$racetape" dump "$1" 2>/dev/null | grep -Ev '^(warp| +[a-z_]+ .*lanes=0x)' >records
}

# Those in the file records, each plus one.
recorded_ranks() {
    grep -o 'host=.* rank=[0-9]*' records | sed 's/.*=//' | sort | xargs
}

count_parts() {
    find "$1" -mindepth 1 -maxdepth 1 -name "$2" | wc -l
}

# side_by_side 'FUNCTION [ARGUMENTS]'...: each in a directory of its own, sixteen at a time.
side_by_side() {
    local case words failed=0
    (
        for case; do
            (($(jobs -rp | wc -l) < 16)) || wait -n
            read -ra words <<<"$case"
            (mkdir "$case" && cd "$case" && "${words[@]}" && touch ended) >"$case.log" 2>&1 &
        done
        wait
    )
    for case; do
        if [ ! -e "$case/ended" ] || grep -q FAILED "$case.log"; then
            fail "$case: $(cat "$case.log")"
            failed=1
        fi
    done
    return $failed
}
