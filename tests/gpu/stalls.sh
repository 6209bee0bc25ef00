#!/bin/bash
# A kernel that hangs or faults leaves a closed trace, which tells where its threads wait.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
need_gpu
build_programs stalls || fail "cannot build the program"
ulimit -c 0

# interrupt NAME: as a terminal would, but only once the kernel runs.
interrupt() {
    "$racetape" record --engine "$engine" -o "$tape" -- env --default-signal=INT "$programs/stalls" "$1" \
        >launched &
    for _ in $(seq 600); do
        ! grep -q launched launched || break
        sleep 0.1
    done
    sleep 0.5
    kill -INT "$(cut -d' ' -f3 launched)"
    wait $!
}

# Each as BLOCK.WARP:LINE, if the whole warp waits.
waiters() {
    awk -F'[ =]' '
        $1 == "frame" { for (i = 2; i < NF; i++) if ($i == "line") { line[$3] = $(i + 1); break } }
        $1 == "site" { frame[$5] = $13 }
        $1 == "waiter" { print $5 "." $7 ":" ($9 == "4294967295" ? line[frame[sprintf("0x%x", $11)]] : "part") }
    ' text | sort | xargs
}

# waiting NAME WARP...: the same, for those warps of both blocks.
waiting() {
    local line
    line=$(grep -n "// WAITS $1" "$tests/gpu/stalls.cu" | cut -d: -f1)
    for warp in "${@:2}"; do echo "0.$warp:$line" "1.$warp:$line"; done | xargs -n 1 | sort | xargs
}

all=({spin,halves,passed}.{timeout,signal} {fault,unasked,assertion}.fault)
for engine in ${ENGINES:-inline binary}; do
    for run in ${RUNS:-${all[*]}}; do
        name=${run%.*} tape=$engine.$run.tape
        case ${run#*.} in
        timeout)
            cause=1
            expect 124 "$racetape" record --engine "$engine" --timeout "${SECONDS_TO_HANG:-5}s" -o "$tape" -- \
                "$programs/stalls" "$name" ;;
        signal) cause=2 && expect 130 interrupt "$name" ;;
        fault)
            cause=3
            expect "$([ "$name" = unasked ] && echo 0 || echo 1)" timeout 60 \
                "$racetape" record --engine "$engine" -o "$tape" -- "$programs/stalls" "$name" ;;
        esac
        "$racetape" dump "$tape" >text 2>err
        same "the stalls of $tape" "$(grep '^stall' text)" "stall launch=1 cause=$cause"
        case $engine.$run in
        *.spin.timeout | binary.spin.signal) wanted=$(waiting spin 1 2 3) ;;
        *.halves.timeout) wanted=$(waiting halves 0 1 2 3) ;;
        *) wanted= ;;
        esac
        same "the waiters of $tape" "$(waiters)" "$wanted"
        [[ $engine.$run != *.timeout && $engine.$run != binary.*.signal ]] || has text '^  write shared'
    done
done
