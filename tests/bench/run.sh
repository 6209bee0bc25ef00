#!/bin/bash
# Times the workloads natively, under racetape and under racecheck.
#   tests/bench/run.sh [once] [sustained] [racecheck] [large] [excluded] [many] [budget]
#                      [bounded] [probes]
# The default is all of them. WORKLOADS narrows the list, ENGINE chooses one, and LOOP_SECONDS
# shortens the training loop.
# racetape-performance(7) explains the columns.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
export LC_ALL=C
need_gpu_alone
build_programs workloads contend many queued || exit 1
[ $# -gt 0 ] || set -- once sustained racecheck large excluded many budget bounded probes
engine=(--engine "${ENGINE:-auto}")
record=("$racetape" record "${engine[@]}" --repeats record -o run.tape)
idle_subscriber=$(dirname "$racetape")/tests/recorder/idle-subscriber.so

# The scale at which racecheck needs 10 s or more on an H100.
declare -A slow_scale=([slab]=1 [matmul]=1 [reduce]=6 [transpose]=26 [stencil]=10 [histogram]=480
    [spmv]=280 [triad]=23 [sort]=3 [sgemm]=1 [hgemm]=24 [launches]=1)
with_ptx=(slab matmul reduce transpose stencil triad histogram spmv sort)
read -ra workloads <<<"${WORKLOADS:-${with_ptx[*]} sgemm hgemm launches}"

since() {
    awk "BEGIN { print $EPOCHREALTIME - $1 }"
}

# timed NAME SCALE [TOOL...]: the printed GPU time, and those to the tool's end from the start of
# that phase and from the tool's own.
timed() {
    local name=$1 scale=$2 word seconds printed=nan start=$EPOCHREALTIME printed_at=0
    shift 2
    while read -r word seconds; do
        [ "$word" = "$name" ] && printed=$seconds && printed_at=$EPOCHREALTIME
    done < <(timeout 600 "$@" stdbuf -oL "$programs/workloads" "$name" "$scale")
    echo "$printed $(since "($printed_at - $printed)") $(since "$start")"
}

median_of_three() {
    for _ in 1 2 3; do "$@"; done | sort -g | sed -n 2p
}

# recorded NAME SCALE [OPTION...]
recorded() {
    rm -rf run.tape
    timed "$1" "$2" "${record[@]}" "${@:3}" --
}

trace_bytes() {
    du -bc run.tape/*/*.seg | tail -n 1 | cut -f1
}

# analyzed [WRAPPER...]: the seconds that it takes, and the errors and warnings.
analyzed() {
    local start=$EPOCHREALTIME
    "$@" "$racetape" analyze run.tape -o run.db --force
    echo "$(since "$start") $(ask run.db 'SELECT errors + warnings FROM summary')"
    [ "$(ask run.db 'SELECT whole FROM summary')" = 1 ] || echo "the trace is not whole" >&2
}

warp_events() {
    "$racetape" info run.tape | awk '/^ *(inline|binary) / { sum += $3 } END { print sum }'
}

# table HEADING FORMAT COLUMN...: prints its input, and the geometric means of those columns so far
# after the rows that end a group.
table() {
    echo "$1"
    awk -v format="$2" -v columns="${*:3}" -v total=${#workloads[@]} '
        BEGIN { count = split(columns, column) }
        {
            printf format "\n", $1, $2, $3, $4, $5, $6, $7, $8, $9
            for (i = 1; i <= count; i++) logs[i] += log($column[i])
            if ($1 != "triad" && $1 != "sort" && NR != total) next
            printf "  geometric mean of %d:", NR
            for (i = 1; i <= count; i++) printf " %.2f", exp(logs[i] / NR)
            print ""
            fflush()
        }'
}

once() {
    for name in "${workloads[@]}"; do
        echo "$name $(median_of_three timed "$name" 1) $(median_of_three recorded "$name" 1)" \
            "$(trace_bytes) $(warp_events) $(analyzed)" |
            awk '{ print $1, 1e3 * $2, 1e3 * $5, $5 / $2, $8 / 1e6, $8 / $9, $10, $11 }'
    done | table "scale 1   native ms  record ms  x native  trace MB  B/event  analyze s  found" \
        "%-9s %9.2f %10.2f %9.1f %9.2f %8.2g %10.2f %6d" 4
}

sustained() {
    for name in "${workloads[@]}"; do
        [[ " ${with_ptx[*]} " = *" $name "* ]] || continue
        echo "$name $(timed "$name" 100) $(recorded "$name" 100) $(trace_bytes)" |
            awk '{ print $1, 1e3 * $2, 1e3 * $5, $5 / $2, 1e3 * $3, 1e3 * $6, $8 / 1e6 }'
    done | table "scale 100 native ms  record ms  x native  native exit ms  closed ms  trace MB" \
        "%-9s %9.1f %10.1f %9.1f %15.0f %10.0f %9.1f" 4
}

racecheck() {
    for name in "${workloads[@]}"; do
        scale=${slow_scale[$name]}
        echo "$name $scale $(timed "$name" "$scale" compute-sanitizer --tool racecheck)" \
            "$(timed "$name" "$scale" "$racetape" check "${engine[@]}" --repeats record --)" |
            awk '{ print $1, $2, $5, $8, $5 / $8, $4 / $7, $3 / $6 }'
    done | table "          scale  racecheck s  check s  x shorter  without start-up  GPU phase alone" \
        "%-9s %5d %12.1f %8.2f %10.1f %17.1f %16.0f" 5 6 7
}

# at_scale COMMAND...: how long one run takes to record, and to analyze on all cores and on one.
at_scale() {
    rm -rf run.tape
    local start=$EPOCHREALTIME
    timeout 600 "${record[@]}" -- "$programs/$1" "${@:2}" >/dev/null
    echo "$(since "$start") $(trace_bytes) $(warp_events) $(analyzed) $(analyzed taskset -c 0)" |
        awk -v name="$*" '{ printf "%-22s %8.1f %9.1f %9.1f %10.2f %11.2f %6d\n", name, $1, $2 / 1e6,
            $3 / 1e6, $4, $6, $5 }'
}

large() {
    for cache in empty filled; do
        local start=$EPOCHREALTIME
        XDG_CACHE_HOME=$PWD/cache "$racetape" check "${engine[@]}" -- "$programs/workloads" slab 100 >out
        echo "check workloads slab 100, cache $cache: $(since "$start") s, $(grep '^Summary' out)"
    done
    echo "                       record s  trace MB  M events  analyze s  one core s  found"
    at_scale workloads histogram 1
    at_scale workloads spmv 1
    at_scale workloads sort 2
    at_scale contend count 1000000
    at_scale contend lock 100000
}

# left_out WAY NAME: its seconds. No kernel is wanted; only one that makes input is; all are, but each
# launch is skipped; or an idle subscriber stands in for the recorder.
left_out() {
    local -A options=([module]='--kernel-name none' [name]='--kernel-name scramble'
        [count]='--launch-skip 1000000000')
    local tool=()
    read -ra tool <<<"${options[$1]:-}"
    [ "$1" = native ] || tool=("${record[@]}" "${tool[@]}" -f --)
    [ "$1" != idle ] || tool+=(env "CUDA_INJECTION64_PATH=$idle_subscriber")
    case $2 in
    tiny) timeout 600 "${tool[@]}" "$programs/many" launches 100000 ;;
    gpu-*) timeout 600 "${tool[@]}" "$programs/queued" "${2#gpu-}" ;;
    launches) timed "$2" 20 "${tool[@]}" ;;
    *) timed "$2" 200 "${tool[@]}" ;;
    esac | awk '{ seconds = $1 } END { print NR ? seconds : "nan" }'
}

# The host's pace drifts by more than is measured here, so the ways take turns at random.
excluded() {
    local ways=(native module name count idle)
    [ -f "$idle_subscriber" ] || { fail "$idle_subscriber is missing; run make bench-parts" && return; }
    for name in "${workloads[@]}" tiny gpu-blas gpu-tiny; do
        runs=$([[ $name = @(launches|tiny) ]] && echo 15 || echo 3)
        rm -f seconds.*
        for _ in $(seq "$runs"); do
            for way in $(shuf -e "${ways[@]}"); do
                left_out "$way" "$name" >>"seconds.$way"
            done
        done
        for way in "${ways[@]}"; do
            sort -g "seconds.$way" | sed -n "1p; $(((runs + 1) / 2))p; \$p"
        done | xargs | awk -v name="$name" '{ printf "%s %f %f %f %f %f %.2f-%.2f %.2f-%.2f %.2f-%.2f\n",
            name, 1e3 * $2, $5 / $2, $8 / $2, $11 / $2, $14 / $2,
            $1 / $2, $3 / $2, $4 / $2, $6 / $2, $13 / $2, $15 / $2 }'
    done 2> >(grep -v '^racetape: no CUDA kernel' >&2) |
        table "x native  native ms  whole module  by name  by count  idle  native runs  module runs  idle runs" \
            "%-9s %9.1f %13.2f %8.2f %9.2f %5.2f %12s %12s %10s" 3 4 5 6
}

many() {
    echo "          launches  native s  record s  peak MB after a fifth  at the end"
    for run in launches:100000 graphs:100000 streams:20000 failures:100000; do
        rm -rf run.tape
        command=("$programs/many" "${run%:*}" "${run#*:}")
        echo "${run/:/ } $("${command[@]}")" \
            "$(timeout 600 "${record[@]}" -- "${command[@]}")" |
            awk '{ printf "%-9s %8d %9.2f %9.2f %22.1f %11.1f\n", $1, $2, $3, $6, $7, $8 }'
    done
}

# trained MODE AMOUNT [TOOL...]: the seconds and steps of the loop, and the seconds of the whole run.
trained() {
    local start=$EPOCHREALTIME result
    result=$(timeout 1800 "${@:3}" python3 "$tests/bench/train_step.py" "$1" "$2")
    echo "${result#* } $(since "$start")"
}

budget() {
    local seconds steps whole
    read -r seconds steps whole < <(trained loop "${LOOP_SECONDS:-60}")
    echo "native: $steps steps in $seconds s, $whole s with start-up"
    trained steps 30 "$racetape" record -f -o run.tape -- |
        awk -v native="$seconds" -v steps="$steps" '{ printf "in full: %.1f x native\n", $1 / $2 * steps / native }'
    trained steps "$steps" "$racetape" record --budget 3x -f -o run.tape -- |
        awk -v native="$seconds" -v whole="$whole" \
            '{ printf "--budget 3x: %.2f x native, %.2f x with start-up\n", $1 / native, $3 / whole }'
    echo "$(trace_bytes) bytes, analyzed in $(analyzed | cut -d' ' -f1) s; $(ask run.db "SELECT count(*) FROM hazards WHERE kernel = 'racy_once'")" \
        "hazards in the kernel that is launched once"
    "$racetape" report run.db | sed '/^Coverage/q'
}

# measured OPTION...: the seconds and peak MiB of an analysis, and a hash of its rows.
measured() {
    python3 -c 'import resource, subprocess, sys, time
start = time.time()
subprocess.run(sys.argv[1:], check=True)
print(f"{time.time() - start:.1f}", resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10, end=" ")' \
        "$racetape" analyze run.tape -o run.db --force "$@"
    for view in hazards witnesses witness_sides launches; do ask run.db "SELECT * FROM $view"; done | cksum
}

bounded() {
    echo "trace MB; seconds, peak MiB and checksum of the rows with --memory 2G; without; errors, warnings, infos"
    for scale in 19 190; do # No two of its launches are alike, so each is checked.
        rm -rf run.tape
        timeout 600 "${record[@]}" -- \
            sh -c "'$programs/workloads' sort $scale; '$programs/workloads' slab 10" >/dev/null
        echo "$(($(trace_bytes) / 1000000)); $(measured --memory 2G); $(measured);" \
            "$(ask run.db 'SELECT errors, warnings, infos FROM summary')"
    done
}

probes() {
    echo "scale 1   record ms  with --digests"
    for name in "${workloads[@]}"; do
        recorded "$name" 1 --digests >/dev/null
        echo "$name $(recorded "$name" 1) $(recorded "$name" 1 --digests)" |
            awk '{ printf "%-9s %9.2f %15.2f\n", $1, 1e3 * $2, 1e3 * $5 }'
    done
}

nvidia-smi --query-gpu=name,driver_version --format=csv,noheader | head -n 1
echo "$(nproc) host cores, $("$racetape" --version), $(compute-sanitizer --version | tail -n 1)"
recorded slab 1 >/dev/null # Reads the files, and compiles the runtime.
for part; do
    case $part in
    once) once ;;
    sustained) sustained ;;
    racecheck) racecheck ;;
    large) large ;;
    excluded) excluded ;;
    many) many ;;
    budget) budget ;;
    bounded) bounded ;;
    probes) probes ;;
    *) fail "there is no part '$part'" ;;
    esac
done
