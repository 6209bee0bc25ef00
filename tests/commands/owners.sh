#!/bin/bash
# Whose hazard it is decides the exit status. Most traces are simulated from the samples, by giving
# all their code to one module.
# shellcheck source=tests/support/databases.sh
. "$(dirname "$0")/../support/databases.sh"

# owned STATUS OWNERS SAMPLE [EDIT VALUE]...: leaves the report in the file out.
owned() {
    database run "${@:3}"
    same "the owners in ${*:3}" \
        "$(ask run.db "SELECT DISTINCT owner FROM hazards WHERE severity != 'info'" | xargs)" "$2"
    expect "$1" "$racetape" report run.db
}

cublas=(module libcublas.so.13)
owned 1 user loop_carried_scalar
owned 1 user loop_carried_scalar module libmine.so
owned 1 user loop_carried_scalar module libcublas_helper.so
owned 0 library loop_carried_scalar "${cublas[@]}"
has out '^Summary: 0 errors, .*; 4 inside libraries$'
has out '^  #1 libcublas: race in shared memory \(WAR\) and 3 more in iterate'
lacks out '^#'
expect 1 "$racetape" report run.db --include-libraries
has out '^#1 error: race in shared memory'
expect 0 "$racetape" report run.db --format sarif
same "the level in SARIF" "$(jq -r '.runs[0].results[].level' out)" note
expect 0 "$racetape" report run.db --format json
same "the JSON" "$(jq -c '[.summary.errors, .summary.failing, .hazards[0].owner]' out)" '[4,0,"library"]'
expect 0 "$racetape" explain run.db 1
has out '^Fix: none in your code'

# What was accepted inside a library is not accepted in the user's code.
mv run.db inside.db
owned 1 user loop_carried_scalar module libmine.so
expect 1 "$racetape" diff inside.db run.db
expect 0 "$racetape" diff run.db inside.db

# The caller can have caused these.
for sample in cross_stream_no_event stream_result_copied_early uninit_accumulator \
    bounds_use_after_free bounds_one_past_the_end oversized_block; do
    owned 1 caller $sample module libtorch_cuda.so
done
owned 1 'caller library' blocks_write_back module libtorch_cuda.so
owned 1 caller blocks_write_back "${cublas[@]}"
expect 0 "$racetape" explain run.db 1
has out '^Fix: give the call an output that overlaps neither'
owned 1 'user caller' blas_unchecked_copy
has out '^#2 warning: read of global memory that nothing wrote'
has out '^  library +libcublas, called at .*blas_unchecked_copy.cu:22$'
has out '^  launched +cublas[A-Za-z0-9_]+ in libcublas.* \([0-9]+ frames folded\)$'
lacks out '\.so[.0-9]*\+0x'

# A kernel's own flags and waits are not the caller's.
owned 0 library lastblock_missing_threadfence "${cublas[@]}"
owned 0 library pdl_read_before_wait "${cublas[@]}"

xla=(module xla_cuda_plugin.so)
owned 0 library cross_stream_no_event "${xla[@]}" kernel loop_add_fusion_1
owned 1 user loop_carried_scalar "${xla[@]}" kernel pallas_kernel

owned 0 library wgmma_operand_overwritten module app kernel cudnn_generated_x_sdpa_sm90_flash_bprop_wgmma_f16
has out "a known race, see \"cuDNN's attention\" in racetape-libraries\(7\)$"

# Without lines, a store of the user's predicate looks like one of Thrust's.
unique=(module app kernel _ZN6thrust11UniqueAgentEv)
owned 0 library fence_look_back "${unique[@]}"
owned 1 user byte_halo_overlap "${unique[@]}"

# An unchecked kernel counts if it may hide the caller's mistakes.
owned 3 '' bulk_tensor_map module libtorch_cuda.so
owned 0 '' bulk_tensor_map "${xla[@]}" kernel gemm_fusion_dot
has out '^  1 kernel is unchecked only inside libraries'
expect 3 "$racetape" report run.db --include-libraries

# Nor does a gap inside a library accept one that may hide the caller's mistakes.
mv run.db inside.db
owned 3 '' bulk_tensor_map module libtorch_cuda.so kernel gemm_fusion_dot
expect 3 "$racetape" report run.db --baseline inside.db
expect 0 "$racetape" report run.db --baseline run.db
expect 0 "$racetape" report inside.db --baseline inside.db --include-libraries
