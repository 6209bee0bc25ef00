#!/bin/bash
# Each scenario of host_calls.cu has its hazard, on its lines, and none when it is fixed.
# If SAMPLES names a directory, the traces stay there.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/host_calls.sh
. "$tests/support/host_calls.sh"
need_gpu
build_programs host_calls || fail "cannot build the program"

run_scenario() {
    local check=(env -C "$programs" timeout 60 "$racetape" check --engine "$1")
    expect 0 "${check[@]}" -o "$PWD/fixed" -- ./host_calls "$2" fixed
    expect 1 "${check[@]}" -o "$PWD/faulty" -- ./host_calls "$2"
    expect_scenario "$@"
    [ -n "${SAMPLES:-}" ] || return 0
    mv fixed/run.tape "$SAMPLES/$2.$1.fixed.tape" && mv faulty/run.tape "$SAMPLES/$2.$1.tape"
}

AT_ONCE=${AT_ONCE:-8} side_by_side "${scenarios[@]/#/run_scenario }"
