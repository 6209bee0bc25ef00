#!/bin/bash
# Each case in Python has the hazard that it expects on the lines that it marks, and none with --fixed.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
need_gpu
python3 -c 'import torch' 2>/dev/null || skip "PyTorch is not installed"

# check_case NAME [--fixed]
check_case() {
    local source=$tests/cases/$1.py class space
    read -r _ _ class space <"$source"
    if [[ $class = clean || -n ${2:-} ]]; then
        expect 0 timeout 300 "$racetape" check -- python3 "$source" "${@:2}"
    else
        expect 1 timeout 300 "$racetape" check -o run -- python3 "$source"
        same "the class of $1" \
            "$(ask run/run.db "SELECT DISTINCT class, space FROM hazards WHERE severity != 'info'")" \
            "$class,$space"
        same "the lines of $1" "$(ask run/run.db "SELECT DISTINCT coalesce(line, 'none') FROM witness_sides
            JOIN witnesses ON id = witness WHERE severity != 'info' ORDER BY line" | xargs)" \
            "$(grep -n '# HAZARD' "$source" | cut -d: -f1 | xargs)"
        [ "$1" != record_stream_missing ] ||
            same "the cause of $1" "$(ask run/run.db 'SELECT cause FROM witnesses')" 'missing record_stream'
    fi
}

checks=()
for source in "$tests"/cases/*.py; do
    checks+=("check_case $(basename "$source" .py)")
    ! grep -q -e --fixed "$source" || checks+=("${checks[-1]} --fixed")
done
AT_ONCE=${AT_ONCE:-4} side_by_side "${checks[@]}"
