#!/bin/bash
# Every case gets its verdict from a fresh recording, by default and by each engine, also when it is built
# in other ways. --repeats record finds the same.
# RECORDINGS says how often. If SAMPLES names a directory, the traces of the usual builds stay there.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/gpu/both_modes.sh
. "$tests/gpu/both_modes.sh"
need_gpu
build_programs cases builds other_writers

# builds_for_hopper BUILD: tells a build that this GPU cannot take from one that is broken.
builds_for_hopper() {
    programs=$scratch/hopper build_programs ARCH=sm_90 "$1"
}

# check_run BUILD ENGINE
check_run() {
    local run=$1.$2
    for _ in $(seq "${RECORDINGS:-1}"); do
        env -C "$programs" timeout 60 "$racetape" check --engine "$2" -f -o "$PWD/$run" -- \
            "./$1" >out 2>err
        [ -e "$run/run.db" ] || fail "$run has no database: $(cat err)"
        expect_verdict "$1" "$run/run.db"
    done
    same_when_recorded "$run" "$2" "./$1"
}

# check_build BUILD: the default run stands for the engine that has recorded all of it.
check_build() {
    local engine chosen run
    check_run "$1" auto
    chosen=$(ask "$1.auto/run.db" 'SELECT DISTINCT engine FROM kernels')
    for engine in $(engines_of_case "$1"); do
        run=$1.auto
        [ "$engine" = "$chosen" ] || { run=$1.$engine && check_run "$1" "$engine"; }
        [[ -z ${SAMPLES:-} || ${1%.fixed} = *.* ]] ||
            mv "$run/run.tape" "$SAMPLES/$(sample_of "$1" "$engine").tape"
    done
}

checks=()
for build in $(case_builds) {byte_halo_overlap,lock_missing_release}.{debug,linked} \
    fence_look_back.linked; do
    if [ ! -x "$programs/$build" ] && builds_for_hopper "$build"; then
        echo "$build needs another GPU, such as Hopper"
    else
        checks+=("check_build $build")
    fi
done
AT_ONCE=${AT_ONCE:-8} side_by_side "${checks[@]}"

expect 1 timeout 60 "$racetape" check -- "$programs/byte_halo_overlap.bare"
has out 'write +fill\(char\*, int\)\+0x[0-9a-f]+ by thread'

expect 1 timeout 60 "$racetape" check -- "$programs/uninit_accumulator.bare"
has out 'warning: read of global memory that nothing wrote'

expect 0 timeout 60 "$racetape" check -- "$programs/other_writers"

expect 4 timeout 60 "$racetape" check -- sh -c "'$programs/early_exit_barrier' && exit 7"
expect 1 timeout 60 "$racetape" check -- \
    sh -c "'$programs/early_exit_barrier'; '$programs/graph_replay'"
has out '^Summary: 1 error.* 10 launches of 2 kernels'

CUDA_VISIBLE_DEVICES='' expect 2 timeout 60 "$racetape" check -- "$programs/graph_replay"
has err 'no GPU.*CUDA_VISIBLE_DEVICES'
