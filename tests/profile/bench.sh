#!/bin/bash
# Holds a profile's estimates and a plan's budget against real recordings.
#   tests/profile/bench.sh [estimates] [budget]      (default: both)
# WORKLOADS narrows the list, SCALE sets their size, and STEPS the length of the training loop.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
export LC_ALL=C
need_gpu
[ $# -gt 0 ] || set -- estimates budget
scale=${SCALE:-1} steps=${STEPS:-15000}

# estimated NAME SCALE: the seconds and bytes of a recording.
estimated() {
    timeout 600 "$racetape" profile -o run.prof --force -- "$programs/workloads" "$@" 2>&1 | awk '
        BEGIN { split("us 1e-6 ms 1e-3 s 1 kB 1e3 MB 1e6 GB 1e9 TB 1e12", words)
                for (i = 1; i in words; i += 2) unit[words[i]] = words[i + 1] }
        $1 == "Recording:" { sub(/,/, "", $4); seconds = $3 * unit[$4]; bytes = $(NF - 3) * unit[$(NF - 2)] }
        END { print seconds + 0, bytes + 0 }'
}

# printed TOOL_OR_PROGRAM...: the seconds that the program prints.
printed() {
    timeout 600 "$@" | awk '{ print $2 }'
}

# The printed time leaves out set-up and warm-up, and so does the difference from scale 0.
estimates() {
    build_programs workloads || exit 1
    echo "scale $scale   estimated ms  recorded ms  ratio  estimated MB  recorded MB  ratio"
    for name in ${WORKLOADS:-slab matmul reduce transpose stencil triad histogram spmv sort sgemm hgemm launches}; do
        echo "$name $(estimated "$name" 0) $(estimated "$name" "$scale")" \
            "$(printed "$racetape" record -o run.tape --force -- "$programs/workloads" "$name" "$scale")" \
            "$(cat run.tape/*/*.seg | wc -c)" |
            awk '{ printf "%-9s %12.2f %12.2f %6.2f %13.3f %12.3f %6.2f\n", $1, 1e3 * ($4 - $2), 1e3 * $6,
                ($4 - $2) / $6, $5 / 1e6, $7 / 1e6, $5 / $7 }'
    done
}

budget() {
    local loop=(python3 "$tests/profile/train_loop.py") native whole planned
    timeout 600 "$racetape" profile -o run.prof --force -- "${loop[@]}" 200
    native=$(printed "${loop[@]}" "$steps")
    whole=$(printed "$racetape" record -o run.tape --force -- "${loop[@]}" 20)
    planned=$(printed "$racetape" record -o run.tape --force --profile run.prof --budget 3x -- \
        "${loop[@]}" "$steps")
    awk "BEGIN { printf \"native %.1f s; recording all %.1fx; with --budget 3x %.2fx\n\", $native,
        $whole / 20 / ($native / $steps), $planned / $native }"
    "$racetape" analyze run.tape -o run.db --force
    "$racetape" query run.db "SELECT count(*) AS kernels, sum(recorded > 0) AS covered,
        sum(launches) AS launches, sum(recorded) AS recorded,
        (SELECT count(*) FROM hazards WHERE kernel = 'racy') AS races_found FROM coverage"
}

for part; do
    case $part in
    estimates) estimates ;;
    budget) budget ;;
    *) fail "there is no part '$part'" ;;
    esac
done
