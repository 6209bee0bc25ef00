#!/bin/bash
# Each scenario of host_calls.cu has its hazard, on its lines, and none when it is fixed.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
need_gpu
build_programs host_calls || fail "cannot build the program"

# scenario ENGINE NAME CLASS MARK...: the marks are the comments on the lines, besides its name.
scenario() {
    local program=(timeout 60 "$racetape" check --engine "$1") marks="${*:4} $2"
    expect 0 "${program[@]}" -o fixed -- "$programs/host_calls" "$2" fixed
    expect 1 "${program[@]}" -o faulty -- "$programs/host_calls" "$2"
    same "the classes of $2" "$(ask faulty/run.db 'SELECT DISTINCT class FROM hazards')" "$3"
    same "the lines of $2" \
        "$(ask faulty/run.db 'SELECT line1 FROM hazards UNION SELECT line2 FROM hazards' | xargs)" \
        "$(grep -nE "// (${marks// /|})$" "$tests/gpu/host_calls.cu" | cut -d: -f1 | xargs)"
}

# These depend on what an engine tells of a kernel's code, or on its packets.
with_both=('symbol_upload race LOOKUP' 'programmatic_event race TRIGGER EARLY' 'loop_late race LATE'
    'loop_branches race PUT GET' 'if_else race PUT GET' 'heap_free race HEAP')
with_one=({synchronous_memory,graph_update,graph_slices,from_array}' race GET'
    {stream_write,graph_stream_write,copy_to_alias}' race GET'
    {unmap,reused_event,graph_events,graph_children,stream_wait}' race PUT GET'
    {start_event,graph_start_port}' race TRIGGER GET'
    'graph_free race PUT' 'slices race SLICES GET' 'within_array race' 'within_batch race BATCH'
    'row_gaps uninit GET' beside_{managed,pinned,registered,graph_memory}' bounds PUT')
AT_ONCE=${AT_ONCE:-8} side_by_side "${with_both[@]/#/scenario binary }" \
    "${with_both[@]/#/scenario inline }" "${with_one[@]/#/scenario inline }"
