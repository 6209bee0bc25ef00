# shellcheck shell=bash
# For tests that need databases, made from the samples or from traces simulated from them.
# shellcheck source=tests/support/shell.sh
. "$(dirname "${BASH_SOURCE[0]}")/shell.sh"
edits=0

# database NAME SAMPLE [EDIT VALUE]...: makes NAME.db, after those edits of edit_trace.
database() {
    local name=$1 tape=$tests/samples/$2.tape
    shift 2
    while [ $# != 0 ]; do
        expect 0 "$edit_trace" "$tape" "$scratch/edit$((++edits))" "$1" "$2"
        tape=$scratch/edit$edits
        shift 2
    done
    expect 0 "$racetape" analyze "$tape" -o "$name.db" --force
}

# joined NAME SAMPLE...: makes NAME.db, as if one job had run these programs.
joined() {
    local name=$1 sample traces=()
    for sample in "${@:2}"; do
        traces+=("$tests/samples/$sample.tape")
    done
    expect 0 "${edit_trace%/*}/join_traces" "$name.tape" "${traces[@]}"
    expect 0 "$racetape" analyze "$name.tape" -o "$name.db"
}
