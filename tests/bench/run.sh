#!/bin/bash
# Times the workloads natively, under racecheck and under racetape, and prints one table.
#   tests/bench/run.sh [--no-racecheck] [WORKLOAD...]
# racetape-performance(7) explains the columns.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
export LC_ALL=C
need_gpu
build_programs workloads || exit 1
baseline=yes
[ "${1:-}" = --no-racecheck ] && baseline= && shift
[ $# -gt 0 ] ||
    set -- slab matmul reduce transpose stencil histogram spmv triad sort sgemm hgemm launches

# timed NAME SCALE [TOOL...]: the printed GPU time, and the time from its start to the tool's end.
timed() {
    local name=$1 scale=$2 word seconds printed=nan printed_at=$EPOCHREALTIME
    shift 2
    while read -r word seconds; do
        [ "$word" = "$name" ] && printed=$seconds && printed_at=$EPOCHREALTIME
    done < <(timeout 600 "$@" stdbuf -oL "$programs/workloads" "$name" "$scale")
    awk "BEGIN { print $printed, $printed + $EPOCHREALTIME - $printed_at }"
}

median_of_three() {
    for _ in 1 2 3; do "$@"; done | sort -g | sed -n 2p
}

recorded() {
    timed "$1" "$2" "$racetape" record --force -o run.tape --
}

# The trace's bytes, the seconds to analyze it, and its errors and warnings.
analyzed() {
    local start
    "$racetape" verify run.tape >/dev/null || echo "the trace is not whole" >&2
    start=$EPOCHREALTIME
    "$@" "$racetape" analyze run.tape -o run.db --force
    echo "$(cat run.tape/*/*.seg | wc -c) $(awk "BEGIN { print $EPOCHREALTIME - $start }")" \
        "$(ask run.db 'SELECT errors + warnings, unchecked_kernels FROM summary' | tr , ' ')"
}

nvidia-smi --query-gpu=name,driver_version --format=csv,noheader | head -n 1
echo "$(nproc) host cores, $("$racetape" --version), $(compute-sanitizer --version | tail -n 1)"
for name; do
    racecheck="0 0"
    [ -z "$baseline" ] || racecheck=$(timed "$name" 1 compute-sanitizer --tool racecheck)
    echo "$name $(median_of_three timed "$name" 1) $racecheck" \
        "$(median_of_three recorded "$name" 1) $(analyzed)"
done | awk '
    function ratios(native, closed, faster) {
        return sprintf("%8.0f %9.0f %9.1f", native, faster, closed)
    }
    BEGIN {
        printf "%-9s %9s %9s %9s %9s %8s %9s %9s %8s %7s %5s %9s\n", "workload", "native",
            "racecheck", "record", "closed", "x native", "x faster", "x closed", "trace", "analyze",
            "found", "unchecked"
    }
    {
        printf "%-9s %6.2f ms %7.3f s %6.1f ms %7.3f s %s %5.1f MB %5.2f s %5d %9d\n", $1, $2 * 1000,
            $4, $6 * 1000, $7, ratios($6 / $2, $5 / $7, $4 / $6), $8 / 1e6, $9, $10, $11
        fflush()
        slower += log($6 / $2)
        if ($4 > 0) { faster += log($4 / $6); closed += log($5 / $7) }
    }
    END {
        printf "%-49s %s\n", "geometric mean", ratios(exp(slower / NR),
            closed ? exp(closed / NR) : 0, faster ? exp(faster / NR) : 0)
    }'

if [[ " $* " = *" slab "* ]]; then
    start=$EPOCHREALTIME
    read -r printed _ < <(recorded slab 100)
    whole=$(awk "BEGIN { print $EPOCHREALTIME - $start }")
    read -r bytes seconds _ < <(analyzed prlimit --data=$((2 << 30)) taskset -c 0,1)
    printf 'slab 100: GPU phase %.1f s, recorded in %.1f s into %d bytes,' "$printed" "$whole" "$bytes"
    printf ' analyzed in %.2f s on two cores within 2 GiB, %d rows\n' "$seconds" \
        "$(ask run.db 'SELECT count(*) FROM hazards')"
fi
