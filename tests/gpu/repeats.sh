#!/bin/bash
# Although repeats run natively, a fault that first occurs at step 500 is found at its line.
# A launch is taken for a repeat only if its recorded events are those of its original.
# ENGINES, WAYS and FAULTS narrow it; repeats.cu explains the last two.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/gpu/both_modes.sh
. "$tests/gpu/both_modes.sh"
need_gpu
build_programs repeats dependence || exit 1

declare -A hazard_of=([wait]='race,error' [unwritten]='uninit,warning' [alias]='race,error'
    [overlap]='race,error' [small]='bounds,error' [copied_index]='race,error' [computed_index]='race,error'
    [loaded_value]='race,warning' [passed_value]='race,warning')

# The kernels of which at least 500 launches are repeats.
repeated_kernels() {
    "$racetape" dump "$1" | awk -F'[ =]' '
        $1 == "warp" { exit }
        $1 == "kernel" { name[$3] = $5 }
        $1 == "launch" && / original=[1-9]/ { repeats[$5]++ }
        END { for (id in repeats) if (repeats[id] >= 500) print name[id] }' | tr -d '"'
}

# check_steps ENGINE WAY FAULT
check_steps() {
    local kernel serious="FROM hazards WHERE severity != 'info'"
    expect "$([ "$3" = none ] && echo 0 || echo 1)" env -C "$programs" timeout 60 \
        "$racetape" check --engine "$1" -o "$PWD/run" -- ./repeats "$2" "$3"
    same "the engine of $*" "$(ask run/run.db 'SELECT DISTINCT engine FROM kernels')" "$1"
    if [ "$3" = none ]; then
        repeated_kernels run/run.tape >repeated
        for kernel in produce consume mirror twice save by_copied_index by_computed_index; do
            grep -qx $kernel repeated || fail "few launches of $kernel are repeats in $*"
        done
        same "whether most launches of $* count as repeats" \
            "$(ask run/run.db 'SELECT launches_repeated >= 7 * 500 FROM summary')" 1
    else
        same "the hazard of $*" "$(ask run/run.db "SELECT DISTINCT class, severity $serious")" \
            "${hazard_of[$3]}"
        same "the lines of $*" "$(ask run/run.db "SELECT line1 $serious
            UNION SELECT line2 $serious AND line2 IS NOT NULL ORDER BY 1" | xargs)" \
            "$(grep -n "// FAULT.* $3\\b" "$tests/gpu/repeats.cu" | cut -d: -f1 | xargs)"
    fi
    same_when_recorded run "$1" ./repeats "$2" "$3"
}

# record_rounds NAME SEED OPTION...: timing would decide which accesses are redundant.
record_rounds() {
    RACETAPE_TEST_LOG_ALL=1 expect 0 timeout 60 "$racetape" record -o "$1.tape" "${@:3}" -- \
        "$programs/dependence" "$2"
    mv out "$1.out"
    "$racetape" dump "$1.tape" >"$1.dump" || fail "cannot dump $*"
}

# check_events ENGINE
check_events() {
    record_rounds native 1 --engine "$1"
    record_rounds first 1 --engine "$1" --repeats record
    record_rounds second 2 --engine "$1" --repeats record
    expect 0 python3 "$tests/gpu/same_events.py" native first second
    echo "$1 $(cat err)" >>"$scratch/repeated"
    lacks out .
}

checks=()
for engine in ${ENGINES:-inline binary}; do
    checks+=("check_events $engine")
    for way in ${WAYS:-stream moved nodes updated}; do
        for fault in ${FAULTS:-none ${!hazard_of[*]}}; do
            checks+=("check_steps $engine $way $fault")
        done
    done
done
AT_ONCE=${AT_ONCE:-8} side_by_side "${checks[@]}"
cat repeated
