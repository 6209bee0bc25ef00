#!/bin/bash
# Every recorded sample gets its verdict, the same rows from both engines, and the same database from
# one thread, from eight, and when no result is reused.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

analyze_sample() {
    expect 0 "$racetape" analyze "$tests/samples/$1.tape" -o "$1.db" -j 1
    expect 0 "$racetape" analyze "$tests/samples/$1.tape" -o "$1.8.db" -j 8
    cmp "$1.db" "$1.8.db" || fail "-j changes the database of $1"
    RACETAPE_TEST_NO_REUSE=1 expect 0 "$racetape" analyze "$tests/samples/$1.tape" -o "$1.afresh.db"
    cmp "$1.db" "$1.afresh.db" || fail "the reuse of results changes the database of $1"
}

serious_rows() {
    ask "$1.db" "SELECT class, space, severity, min(line1, ifnull(line2, line1)),
        max(line1, ifnull(line2, line1)) FROM hazards WHERE severity != 'info'" | sort -u | xargs
}

for build in $(case_builds) slab100; do
    engines="binary inline"
    [ "$build" = slab100 ] || engines=$(engines_of_case "$build" | xargs)
    for engine in $engines; do
        sample=$(sample_of "$build" "$engine")
        analyze_sample "$sample"
        [ "$build" = slab100 ] || expect_verdict "$build" "$sample.db"
        same "the engine of $sample" "$(ask "$sample.db" 'SELECT DISTINCT engine FROM kernels')" "$engine"
    done
    [ "$engines" != "binary inline" ] ||
        same "the inline rows of $build" "$(serious_rows "$build.inline")" "$(serious_rows "$build")"
done

analyze_sample predicted.inline
same "the stray block among the predicted ones" \
    "$(ask predicted.inline.db 'SELECT kind, occurrences FROM hazards')" WAW,1

same "the rows of slab" \
    "$(ask slab100.db 'SELECT space, kind, severity, line1, line2 FROM hazards ORDER BY 1, 2' | xargs)" \
    "global,WAR,error,51,56 global,WAW,error,56,56 shared,WAR,error,56,51 shared,WAW,error,51,51"
same "the reach of slab's races in global memory" \
    "$(ask slab100.db "SELECT count(*) FROM witnesses WHERE between_what = 'blocks'")" 2
[ "$(cat "$tests"/samples/slab100.tape/*/*.seg | wc -c)" -le 5000000 ] || fail "slab100 is too large"

describe() {
    ask "$1.db" 'SELECT DISTINCT kind, severity, variable FROM hazards'
}
same loop_carried_scalar "$(describe loop_carried_scalar)" WAR,error,scale
same missing_syncwarp "$(describe missing_syncwarp)" RAW,warning,slot
same warp_lockstep_sum "$(describe warp_lockstep_sum)" WAR,warning,part
same early_exit_barrier "$(describe early_exit_barrier)" WAW,info,flag
same blas_unchecked_copy "$(describe blas_unchecked_copy | xargs)" \
    'cudaErrorInvalidValue,error, read,warning,allocation at blas_unchecked_copy.cu:13'
same bounds_use_after_free "$(describe bounds_use_after_free)" 'read,error,freed allocation at bounds_use_after_free.cu:11'
same uninit_shared_read "$(describe uninit_shared_read)" read,warning,partial
same syncwarp_mask_lacks_lane "$(describe syncwarp_mask_lacks_lane)" mask,error,
same "the sides of cross_stream_no_event" \
    "$(ask cross_stream_no_event.db 'SELECT role, launch, work FROM witness_sides' | xargs)" 'write,1, read,2,'
same "the sides of stream_columns_overlap" \
    "$(ask stream_columns_overlap.db 'SELECT role, launch, work FROM witness_sides' | xargs)" \
    'write,,fill write,,copy'
same "the first stray byte" "$(ask bounds_one_past_the_end.db 'SELECT offset, size FROM witnesses')" 400,400
same heap_reuse "$(describe heap_reuse)" 'RAW,error,device malloc at heap_reuse.cu:15'
same block_scope_atomic "$(describe block_scope_atomic)" 'WAW,error,allocation at block_scope_atomic.cu:25'
