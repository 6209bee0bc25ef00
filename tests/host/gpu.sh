#!/bin/bash
# Each scenario of scenarios.cu is clean and prints what it prints alone. Its faulty form, if it has
# one, has a race between the lines that are marked with its name.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
need_gpu
source=$tests/host/scenarios.cu
expect 0 "${NVCC:-nvcc}" -arch=native -lineinfo -g "$source" -o scenarios
program=$PWD/scenarios

# A mark in capitals after the name stands for the line that has only that mark.
marked_lines() {
    local shared
    shared=$(sed -nE "s,.*; +// $1 ([A-Z]+)$,\1,p" "$source")
    grep -nE "; +//( \w+)* $1\b|; +// ${shared:-$1}$" "$source" | cut -d: -f1 | xargs
}

# check_scenario NAME ENGINE
check_scenario() {
    local lines
    lines=$(marked_lines "$1")
    expect 0 timeout 60 "$program" "$1"
    mv out alone
    expect 0 timeout 60 "$racetape" record --engine "$2" -o correct.tape -- "$program" "$1"
    same "what $1 prints" "$(cat out)" "$(cat alone)"
    expect 0 "$racetape" analyze correct.tape -o correct.db
    expect 0 "$racetape" report correct.db
    [ -n "$lines" ] || return 0
    expect 1 timeout 60 "$racetape" check --engine "$2" -o faulty -- "$program" "$1" faulty
    same "the lines of $1" \
        "$(ask faulty/run.db 'SELECT line1 FROM hazards UNION SELECT line2 FROM hazards' | xargs)" \
        "$lines"
}

checks=()
for name in $("$program"); do
    checks+=("check_scenario $name auto")
done
AT_ONCE=${AT_ONCE:-8} side_by_side "${checks[@]}" \
    "check_scenario "{mapped_result,flag_from_gpu,flag_to_gpu}" binary"
