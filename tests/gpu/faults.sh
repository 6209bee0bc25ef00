#!/bin/bash
# A kernel that faults fails as it does alone, names its access, and keeps the race before it.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
need_gpu
build_programs faults faults.debug || fail "cannot build the program"

lines_with() {
    grep -n "// $1" "$tests/gpu/faults.cu" | cut -d: -f1 | xargs
}

# As THREAD:LINE, of the outermost frame.
fault_of() {
    "$racetape" dump "$1" 2>/dev/null | awk -F'[ =]' '
        $1 == "frame" && $5 { line[$3] = line[$5] }
        $1 == "frame" && !$5 { line[$3] = substr($0, index($0, " line=") + 6) + 0 }
        $1 == "site" { frame[$5] = $13 }
        $1 == "fault" { print $7 ":" line[frame[$9 ~ /^0x/ ? $9 : sprintf("0x%x", $9)]] }'
}

# check_kind PROGRAM ENGINE KIND
check_kind() {
    local run=$1.$2.$3 line
    expect 1 timeout 60 "$racetape" check --engine "$2" -o "$run" -- "$programs/$1" "$3"
    has out "^$("$programs/$1" "$3" 2>/dev/null)\$"
    line=$(lines_with "FAULTS.* $3\\b")
    if [ "$3" = freed ]; then # That launch is a repeat, and its original tells the access.
        has out "faults.cu:$line by thread \(37,0,0\)"
    else
        same "the fault of $run" "$(fault_of "$run/run.tape")" "${line:+37:$line}"
    fi
    # See FAULTS in racetape-limits(7).
    case $2.$3 in inline.barrier | binary.trap | binary.assertion) return ;; esac
    same "the race in $run" "$(ask "$run/run.db" \
        "SELECT count(*) > 0 FROM hazards WHERE class = 'race' AND space = 'shared'")" 1
}

checks=("check_kind faults.debug inline load" "check_kind faults.debug inline shared"
    "check_kind faults inline local")
for engine in ${ENGINES:-inline binary}; do
    for kind in load freed store atomic loop barrier misaligned shared trap assertion heap tail \
        middle gather tiles; do
        checks+=("check_kind faults $engine $kind")
    done
done
AT_ONCE=${AT_ONCE:-4} side_by_side "${checks[@]}"
