# shellcheck shell=bash
# What every kind of installation must do.
# shellcheck source=tests/support/shell.sh
. "$(dirname "${BASH_SOURCE[0]}")/../support/shell.sh"
unset MAKEFLAGS MAKELEVEL MFLAGS RACETAPE
# shellcheck disable=SC2034
checkout=$(dirname "$tests")

# does_main_job DIRECTORY COMPLAINT RACETAPE...: RACETAPE runs in DIRECTORY. If it cannot record
# there, it must say COMPLAINT.
does_main_job() {
    local directory=$1 complaint=$2 status=0
    shift 2
    for sample in loop_carried_scalar{,.inline}; do
        cp -r "$tests/samples/$sample.tape" "$directory"
        expect 0 "$@" analyze "$sample.tape" -o run.db --force
        expect 1 "$@" report run.db
        has out 'error: race in shared memory \(WAR\)'
        has out 'loop_carried_scalar.cu:12 '
    done
    "$@" record -o true.tape --force -- true 2>err || status=$?
    if [ $status = 0 ]; then
        expect 0 "$@" verify true.tape
    else
        has err "$complaint"
    fi
}
