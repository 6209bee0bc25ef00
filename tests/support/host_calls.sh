# shellcheck shell=bash
# The scenarios of tests/gpu/host_calls.cu, each as NAME CLASS MARK... The marks are the comments on
# the lines that its report names, besides its own name. The labels are model-labelled.

# These depend on what an engine tells of a kernel's code, or on its packets.
with_both=('symbol_upload race LOOKUP' 'programmatic_event race TRIGGER EARLY' 'loop_late race LATE'
    'loop_branches race PUT GET' 'if_else race PUT GET' 'heap_free race HEAP')
with_one=({synchronous_memory,graph_update,graph_slices,from_array}' race GET'
    {stream_write,graph_stream_write,copy_to_alias}' race GET'
    {unmap,reused_event,graph_events,graph_children,stream_wait}' race PUT GET'
    {start_event,graph_start_port}' race TRIGGER GET'
    'graph_free race PUT' 'slices race SLICES GET' 'within_array race' 'within_batch race BATCH'
    'row_gaps uninit GET' beside_{managed,pinned,registered,graph_memory}' bounds PUT')
# shellcheck disable=SC2034
scenarios=("${with_both[@]/#/binary }" "${with_both[@]/#/inline }" "${with_one[@]/#/inline }")

# expect_scenario ENGINE NAME CLASS MARK...: of the databases in fixed/ and faulty/.
expect_scenario() {
    local marks="${*:4} $2"
    expect 0 "${racetape:?}" report fixed/run.db
    expect 1 "$racetape" report faulty/run.db
    same "the classes of $2" "$(ask faulty/run.db 'SELECT DISTINCT class FROM hazards')" "$3"
    same "the lines of $2" \
        "$(ask faulty/run.db 'SELECT line1 FROM hazards UNION SELECT line2 FROM hazards' | xargs)" \
        "$(grep -nE "// (${marks// /|})$" "${tests:?}/gpu/host_calls.cu" | cut -d: -f1 | xargs)"
}
