/* With a timeout, shows the host where threads wait. A log is out of its reach, so it is sent
 * first. */
#include "recorder/abi/state.h"
#include "recorder/code/ptx/steps.h"
#include "recorder/code/ptx/walker.h"
#include "recorder/code/rewrite/rewrite.h"

#include <inttypes.h>

static bool waits_at_barrier(const struct statement *statement, enum kind kind) {
    return (kind == KIND_BARRIER && !has_modifier(statement, "arrive")) ||
           (kind == KIND_CLUSTER_BARRIER && has_modifier(statement, "wait"));
}

/* Within a loop that is one stretch, that would cost a packet in each round. */
void send_before_wait(struct rewriter *rewriter, enum kind kind) {
    if (rewriter->wishes->shows_waits && !rewriter->loop &&
        waits_at_barrier(rewriter->statement, kind))
        send_log(rewriter);
}

void send_before_loop(struct rewriter *rewriter, const struct blocks *loop) {
    if (!rewriter->wishes->shows_waits)
        return;
    bool may_wait = false;
    FOR_EACH_IN (block, loop->list) {
        for (const struct statement *at = (*block)->first; at < (*block)->end; at++) {
            struct meaning meaning = meaning_of(rewriter->arena, at);
            may_wait |= meaning.reads_strongly || meaning.kind == KIND_MBARRIER ||
                        waits_at_barrier(at, meaning.kind);
        }
    }
    if (may_wait)
        send_log(rewriter);
}

/* Leaves in %rt_mark its address less MARKS_OFFSET, which is small if the module has no state. */
static const char *code_to_find_mark(struct arena *arena) {
    return arena_text(arena,
                      "mov.u32 %%rt_x, %%smid;\nmov.u32 %%rt_y, %%warpid;\n"
                      "mad.lo.u32 %%rt_x, %%rt_x, %d, %%rt_y;\nmov.u32 %%rt_y, %%laneid;\n"
                      "mad.lo.u32 %%rt_x, %%rt_x, %d, %%rt_y;\nand.b32 %%rt_x, %%rt_x, %d;\n"
                      "ld.global.nc.u64 %%rt_mark, [" STATE_VARIABLE "];\n"
                      "mad.wide.u32 %%rt_mark, %%rt_x, %zu, %%rt_mark;\n",
                      MARKS_PER_SM / RT_WARP_LANES, RT_WARP_LANES, MARK_COUNT - 1,
                      sizeof(struct wait_mark));
}

static const char *code_to_find_place(struct arena *arena) {
    return arena_text(
        arena,
        "mov.u32 %%rt_x, %%ctaid.z;\nmov.u32 %%rt_y, %%nctaid.y;\nmov.u32 %%rt_w, %%ctaid.y;\n"
        "mad.lo.u32 %%rt_x, %%rt_x, %%rt_y, %%rt_w;\n"
        "mov.u32 %%rt_y, %%nctaid.x;\nmov.u32 %%rt_w, %%ctaid.x;\ncvt.u64.u32 %%rt_u, %%rt_w;\n"
        "mad.wide.u32 %%rt_u, %%rt_x, %%rt_y, %%rt_u;\n"
        "mov.u32 %%rt_x, %%tid.z;\nmov.u32 %%rt_y, %%ntid.y;\nmov.u32 %%rt_w, %%tid.y;\n"
        "mad.lo.u32 %%rt_x, %%rt_x, %%rt_y, %%rt_w;\n"
        "mov.u32 %%rt_y, %%ntid.x;\nmov.u32 %%rt_w, %%tid.x;\n"
        "mad.lo.u32 %%rt_x, %%rt_x, %%rt_y, %%rt_w;\ndiv.u32 %%rt_x, %%rt_x, %d;\n"
        "cvt.u64.u32 %%rt_v, %%rt_x;\nmad.lo.u64 %%rt_u, %%rt_v, %" PRIu64 ", %%rt_u;\n"
        "mov.u64 %%rt_v, %%gridid;\nmad.lo.u64 %%rt_u, %%rt_v, %" PRIu64 ", %%rt_u;\n",
        RT_WARP_LANES, rt_pack(1, RT_PACKET_WARP), rt_pack(1, MARK_GRID));
}

/* The stores are volatile, so that they stay on their sides of the barrier. */
void mark_wait(struct rewriter *rewriter, uint64_t site) {
    if (!rewriter->wishes->shows_waits)
        return;
    const char *has_state =
        arena_text(rewriter->arena, "setp.ge.u64 %%rt_p, %%rt_mark, %d;\n@%%rt_p",
                   SLOTS_OFFSET - MARKS_OFFSET);
    enum side side = rewriter->side;
    rewriter->side = SIDE_BEFORE;
    emit(rewriter,
         "%s%smov.u32 %%rt_x, %" PRIu64 ";\nmov.u32 %%rt_y, %%clock;\n"
         "mov.b64 %%rt_v, {%%rt_x, %%rt_y};\n"
         "%s st.volatile.global.v2.u64 [%%rt_mark+%d], {%%rt_v, %%rt_u};\n",
         code_to_find_mark(rewriter->arena), code_to_find_place(rewriter->arena), site, has_state,
         MARKS_OFFSET);
    rewriter->side = SIDE_AFTER;
    emit(rewriter, "%s st.volatile.global.u32 [%%rt_mark+%d], 0;\n", has_state, MARKS_OFFSET);
    rewriter->side = side;
}
