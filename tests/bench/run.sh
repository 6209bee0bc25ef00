#!/bin/bash
# Times the workloads natively, under racecheck and under racetape, and prints one table.
#   tests/bench/run.sh [--no-racecheck] [WORKLOAD...]
# racetape-performance(7) explains the columns.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
export LC_ALL=C
need_gpu
build_programs workloads crowd || exit 1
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
    local start=$EPOCHREALTIME
    "$@" "$racetape" analyze run.tape -o run.db --force
    local end=$EPOCHREALTIME
    [ "$(ask run.db 'SELECT whole FROM summary')" = 1 ] || echo "the trace is not whole" >&2
    echo "$(du -bc run.tape/*/*.seg | tail -n 1 | cut -f1) $(awk "BEGIN { print $end - $start }")" \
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

# at_scale COMMAND...: how long one large run takes to record and to analyze.
at_scale() {
    rm -rf run.tape
    local start=$EPOCHREALTIME whole bytes seconds found
    timeout 600 "$racetape" record -o run.tape -- "$programs/$1" "${@:2}" >/dev/null
    whole=$(awk "BEGIN { print $EPOCHREALTIME - $start }")
    read -r bytes seconds found _ < <(analyzed "${limits[@]}")
    printf '%-20s recorded in %5.1f s into %7.1f MB, analyzed in %5.1f s, found %d\n' "$*" \
        "$whole" "${bytes}e-6" "$seconds" "$found"
}

[ $# = 12 ] || exit 0
limits=(prlimit --data=$((2 << 30)) taskset -c "0,1")
at_scale workloads slab 100
limits=()
at_scale workloads sort 10
at_scale crowd count 1000000
at_scale workloads sort 100
at_scale crowd lock 1000000
