#!/bin/bash
# Fixes in the words of Triton and PyTorch, and generated kernels whose cache directory changes.
# shellcheck source=tests/python/playing.sh
. "$(dirname "$0")/playing.sh"
mkdir -p site-packages/triton/runtime
cp site-packages/operators.py site-packages/triton/runtime/jit.py
cp site-packages/operators.py site-packages/torch/ops.py

# fixes MODULE SAMPLE PATTERN: the module launches the sample's kernels.
fixes() {
    check run "'$2', True" <<END
import $1
for _ in range(2):
    $1.run()
player.finish()
END
    expect 0 "$racetape" explain run/run.db 1
    has out "^Fix: $3"
}

triton=triton.runtime.jit
fixes $triton blocks_write_back 'replace the read .* such as tl.atomic_add'
fixes $triton loop_carried_scalar 'put tl.debug_barrier\(\) between the read at line 12 and the write'
fixes $triton missing_syncwarp 'put tl.debug_barrier\(\) between'
fixes $triton lock_missing_release 'set the flag .* sem="release"'
fixes $triton block_scope_atomic 'give the atomic .* scope="gpu"'
fixes $triton bounds_one_past_the_end 'give the write at line 11 a mask'
fixes $triton cross_stream_no_event 'record an event'
fixes torch.ops cross_stream_no_event 'before the launch at run.py:5, .*wait_stream.*record_stream'
fixes torch.ops loop_carried_scalar 'put __syncthreads\(\)'
fixes operators loop_carried_scalar 'put __syncthreads\(\)'
fixes operators cross_stream_no_event '.*cudaStreamWaitEvent'

# generated NAME PATH: a trace whose kernel lies in that file.
generated() {
    expect 0 "$edit_trace" "$SAMPLES/loop_carried_scalar.tape" "$1.tape" file "$2"
    expect 0 "$racetape" analyze -f "$1.tape" -o "$1.db"
}

hash=c$(printf 'x4%.0s' {1..25})a
for file in "x4/$hash.py" "$(printf '9f%.0s' {1..20}).cubin.cu" torch_extensions/py312/scale/cuda.cu; do
    rm -rf ./*.tape ./*.supp
    generated old "/tmp/cache_of_ada/$file"
    generated new "/scratch/other/${file/py312/py313}"
    expect 0 "${edit_trace%/*}/join_traces" both.tape new.tape old.tape
    expect 0 "$racetape" analyze -f both.tape -o both.db
    expect 0 "$racetape" suppress old.db 1 --reason known -o fingerprint.supp
    expect 0 "$racetape" suppress old.db 1 --reason known --by line -o line.supp
    lacks line.supp cache_of_ada
    echo "file=/tmp/cache_of_ada/$file reason=typed" >typed.supp
    for database in new.db both.db; do
        expect 0 "$racetape" report $database --baseline old.db
        for suppressions in *.supp; do
            expect 0 "$racetape" report $database --suppressions "$suppressions"
        done
    done
done

# The directory of any other file counts.
rm -rf ./*.tape
generated new /scratch/other/cuda.cu
echo 'file=/tmp/other/cuda.cu reason=typed' >typed.supp
expect 1 "$racetape" report new.db --suppressions typed.supp
