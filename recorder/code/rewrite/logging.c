#include "recorder/code/rewrite/logging.h"

#include "recorder/abi/faults.h"

#include <inttypes.h>

/* Outside a folded loop, an entry's path stays in a register until the entry is closed. */
#define CLOSE_ENTRY                                                                                \
    "setp.ne.u32 %rt_p, %rt_path_at, 0;\n@%rt_p st.local.v2.u32 [%rt_path_at], {%rt_path, "        \
    "0};\nmov.u32 %rt_path_at, 0;\n"

#define LOG_PARAMETERS(third)                                                                      \
    ".param .b32 rt_start;\n.param .b32 rt_end;\n.param .b32 rt_third;\n"                          \
    "st.param.b32 [rt_start], %rt_start;\nst.param.b32 [rt_end], %rt_end;\n"                       \
    "st.param.b32 [rt_third], " third ";\n"

#define CALL_FLUSH(exits)                                                                          \
    "{\nld.global.nc.u64 %rt_u, [racetape_functions];\n"                                           \
    "rt_type: .callprototype _ (.param .b32 _, .param .b32 _, .param .b32 _);\n" LOG_PARAMETERS(   \
        exits) "call %rt_u, (rt_start, rt_end, rt_third), rt_type;\n}\n"

#define CALL_FINISH                                                                                \
    "{\n" LOG_PARAMETERS(                                                                          \
        "%rt_has_flushed") "call racetape_finish, (rt_start, rt_end, rt_third);\n}\n"

enum {
    MAX_ROUNDS = (1 << 27) - 1,
};

struct output {
    struct arena *arena;
    const char *text;
};

PRINTF_LIKE(2) static void add(struct output *code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *more = arena_text_of(code->arena, format, arguments);
    va_end(arguments);
    code->text = arena_text(code->arena, "%s%s", code->text, more);
}

const char *code_to_begin_function(struct arena *arena, struct log log) {
    return arena_text(
        arena,
        ".local .align 8 .b8 rt_log[%u];\n"
        ".reg .pred %%rt_p, %%rt_q, %%rt_r, %%rt_has_published;\n"
        ".reg .b32 %%rt_w, %%rt_x, %%rt_y, %%rt_m, %%rt_hash<%d>;\n"
        ".reg .b32 %%rt_start, %%rt_at, %%rt_end, %%rt_has_flushed;\n"
        ".reg .b32 %%rt_path, %%rt_path_at, %%rt_round_path, %%rt_last_path, %%rt_rounds;\n"
        ".reg .b32 %%rt_now32_<%d>, %%rt_last32_<%d>, %%rt_stride32_<%d>;\n"
        ".reg .b64 %%rt_now64_<%d>, %%rt_last64_<%d>, %%rt_stride64_<%d>;\n"
        ".reg .b64 %%rt_v, %%rt_u, %%rt_mark;\n"
        "mov.u32 %%rt_start, rt_log;\n"
        "mov.u32 %%rt_end, %%rt_start;\n"
        "mov.u32 %%rt_has_flushed, 0;\nmov.u32 %%rt_path, 0;\nmov.u32 %%rt_path_at, 0;\n",
        8 * (log.cells ? log.cells : 1), RT_PATH_BITS + 1, RT_ENTRY_CELLS, RT_ENTRY_CELLS,
        RT_ENTRY_CELLS, RT_ENTRY_CELLS, RT_ENTRY_CELLS, RT_ENTRY_CELLS);
}

#define FLUSH CALL_FLUSH("0") "mov.u32 %rt_end, %rt_start;\nmov.u32 %rt_has_flushed, 1;\n"

void send_log(struct rewriter *rewriter) {
    emit(rewriter, "%s", CLOSE_ENTRY FLUSH);
    rewriter->stretch = NULL;
}

/* Whether one block's log may be predicted from others'; see recorder/device/prediction.h. No two
 * blocks share a ticket. */
static bool is_predictable(const struct rewriter *rewriter) {
    const struct function_summary *summary = rewriter->summary;
    return rewriter->function->is_kernel && !summary->calls_recorded && !summary->may_wait &&
           !summary->has_ticketed_barriers && rewriter->options->block_step < 2;
}

const char *code_to_leave(const struct rewriter *rewriter, const struct statement *end) {
    bool exits = (end && opcode_is(end, "exit")) ||
                 (rewriter->function->is_kernel && !(end && opcode_is(end, "trap")));
    return !exits                     ? CLOSE_ENTRY FLUSH
           : is_predictable(rewriter) ? CLOSE_ENTRY CALL_FINISH
                                      : CLOSE_ENTRY CALL_FLUSH("1");
}

const char *code_to_take_ticket(void) {
    return "{\nld.global.nc.u64 %rt_u, [racetape_functions+8];\n"
           "rt_type: .callprototype (.param .b64 _) _ ();\n.param .b64 rt_ticket;\n"
           "call (rt_ticket), %rt_u, (), rt_type;\nld.param.b64 %rt_v, [rt_ticket];\n}\n";
}

/* A loop's present round is left out. Any other entry tells how many of its steps have run. */
struct open_log show_open_log(struct rewriter *rewriter) {
    const struct stretch *stretch = rewriter->stretch;
    bool is_cut = stretch && stretch->mode == STRETCH_ACYCLIC;
    emit(rewriter,
         "setp.ne.u32 %%rt_p, %%rt_path_at, 0;\n"
         "@%%rt_p st.local.v2.u32 [%%rt_path_at], {%%rt_path, %u};\n",
         is_cut ? 1 + stretch->steps : 0);
    return (struct open_log){stretch && stretch->mode == STRETCH_SPIN ? "%rt_at" : "%rt_end",
                             is_cut ? 8 * stretch->length : 0};
}

const char *code_to_examine(struct arena *arena, struct open_log log, uint64_t site) {
    return arena_text(
        arena,
        "{\nld.global.nc.u64 %%rt_u, [racetape_functions+16];\nadd.u32 %%rt_x, %s, %u;\n"
        "rt_type: .callprototype _ (.param .b32 _, .param .b32 _, .param .b32 _, .param .b32 _, "
        ".param .b32 _, .param .b64 _);\n"
        ".param .b32 rt_start;\n.param .b32 rt_written;\n.param .b32 rt_end;\n"
        ".param .b32 rt_site;\n.param .b32 rt_access;\n.param .b64 rt_address;\n"
        "st.param.b32 [rt_start], %%rt_start;\nst.param.b32 [rt_written], %%rt_x;\n"
        "st.param.b32 [rt_end], %s;\nst.param.b32 [rt_site], %" PRIu64 ";\n"
        "st.param.b32 [rt_access], %%rt_y;\nst.param.b64 [rt_address], %%rt_v;\n"
        "call %%rt_u, (rt_start, rt_written, rt_end, rt_site, rt_access, rt_address), "
        "rt_type;\n}\n",
        log.written_bytes ? "%rt_at" : log.end, log.written_bytes, log.end, site);
}

const char *code_to_linger(struct rewriter *rewriter) {
    const char *again = new_label(rewriter);
    return arena_text(
        rewriter->arena,
        "mov.u32 %%rt_x, %d;\n%s:\n.pragma \"nounroll\";\nnanosleep.u32 1000000;\n"
        "sub.u32 %%rt_x, %%rt_x, 1;\nsetp.ne.u32 %%rt_p, %%rt_x, 0;\n@%%rt_p bra %s;\n",
        LINGER_MILLISECONDS, again, again);
}

static uint64_t tag_of(const struct stretch *stretch, uint32_t length) {
    return (rt_pack(stretch->number, RT_ENTRY_STRETCH) | rt_pack(length, RT_ENTRY_LENGTH)) >> 32;
}

/* Lanes flush together, so that their entries can be joined. */
static void add_header(struct output *code, struct rewriter *rewriter,
                       const struct stretch *stretch, struct log log) {
    if (log.may_fill && !(stretch->is_first && stretch->mode != STRETCH_FOLDED)) {
        const char *has_room = new_label(rewriter);
        add(code,
            "sub.u32 %%rt_x, %%rt_end, %%rt_start;\n"
            "setp.gt.u32 %%rt_p, %%rt_x, %u;\n"
            "activemask.b32 %%rt_m;\n"
            "vote.sync.any.pred %%rt_p, %%rt_p, %%rt_m;\n"
            "@!%%rt_p bra %s;\n%s%s:\n",
            8 * (log.cells - stretch->length - stretch->strides), has_room, FLUSH, has_room);
    }
    add(code,
        "mov.u32 %%rt_at, %%rt_end;\n"
        "add.u32 %%rt_end, %%rt_at, %u;\n"
        "activemask.b32 %%rt_m;\n"
        "st.local.v2.u32 [%%rt_at], {%%rt_m, %" PRIu64 "};\n",
        8 * stretch->length, tag_of(stretch, stretch->length));
}

static unsigned bits_of(const struct cell *cell) {
    return cell->is_narrow ? 32 : 64;
}

#define FOR_EACH_CELL(index, cell, stretch)                                                        \
    for (uint32_t index = RT_PATH_CELL + 1;                                                        \
         (cell) = &(stretch)->cells[index], (index) < (stretch)->length; (index)++)

const char *code_to_forget_rounds(struct arena *arena, const struct stretch *stretch) {
    struct output code = {arena, ""};
    const struct cell *cell = NULL;
    add(&code, "mov.u32 %%rt_rounds, %d;\nmov.u32 %%rt_last_path, 0;\nmov.u32 %%rt_at, 0;\n",
        MAX_ROUNDS);
    FOR_EACH_CELL(i, cell, stretch) {
        unsigned bits = bits_of(cell);
        if (cell->is_varying)
            add(&code, "mov.b%u %%rt_last%u_%u, 0;\nmov.b%u %%rt_stride%u_%u, 0;\n", bits, bits, i,
                bits, bits, i);
    }
    return code.text;
}

static const char *code_to_begin_loop(struct arena *arena, const struct stretch *stretch) {
    struct output code = {arena, stretch->is_first ? "" : CLOSE_ENTRY};
    const struct cell *cell = NULL;
    add(&code, "%smov.u32 %%rt_round_path, 0;\n", code_to_forget_rounds(arena, stretch));
    FOR_EACH_CELL(i, cell, stretch)
    add(&code, "mov.b%u %%rt_now%u_%u, 0;\n", bits_of(cell), bits_of(cell), i);
    return code.text;
}

const char *code_to_open(struct rewriter *rewriter, const struct stretch *stretch, struct log log) {
    if (stretch->mode == STRETCH_FOLDED)
        return code_to_begin_loop(rewriter->arena, stretch);
    struct output code = {rewriter->arena, stretch->is_first ? "" : CLOSE_ENTRY};
    const struct cell *cell = NULL;
    add_header(&code, rewriter, stretch, log);
    add(&code, "mov.u32 %%rt_path, 0;\nadd.u32 %%rt_path_at, %%rt_at, 8;\n");
    FOR_EACH_CELL(i, cell, stretch)
    if (cell->is_conditional)
        add(&code, "st.local.u64 [%%rt_at+%u], 0;\n", 8 * i);
    if (stretch->mode == STRETCH_SPIN)
        add(&code, "mov.pred %%rt_has_published, 0;\n");
    return code.text;
}

/* Leaves in %rt_q whether the entry cannot take this round, and in %rt_p also whether a stride has
 * changed. */
static void add_comparisons(struct output *code, const struct stretch *stretch) {
    const struct cell *cell = NULL;
    add(code, "setp.eq.u32 %%rt_q, %%rt_rounds, %d;\n", MAX_ROUNDS);
    if (stretch->bits)
        add(code, "setp.ne.or.u32 %%rt_q, %%rt_round_path, %%rt_last_path, %%rt_q;\n");
    /* A stride from or to 0 would take a word for each lane. */
    FOR_EACH_CELL(i, cell, stretch)
    if (cell->lookup)
        add(code,
            "setp.eq.u64 %%rt_p, %%rt_now64_%u, 0;\n"
            "setp.eq.xor.u64 %%rt_p, %%rt_last64_%u, 0, %%rt_p;\nor.pred %%rt_q, %%rt_q, %%rt_p;\n",
            i, i);
    add(code, "mov.pred %%rt_p, %%rt_q;\n");
    FOR_EACH_CELL(i, cell, stretch) {
        unsigned bits = bits_of(cell);
        const char *step = cell->is_narrow ? "%rt_w" : "%rt_v";
        if (cell->is_varying)
            add(code,
                "sub.u%u %s, %%rt_now%u_%u, %%rt_last%u_%u;\n"
                "setp.ne.or.u%u %%rt_p, %s, %%rt_stride%u_%u, %%rt_p;\n"
                "mov.b%u %%rt_stride%u_%u, %s;\n"
                "mov.b%u %%rt_last%u_%u, %%rt_now%u_%u;\n",
                bits, step, bits, i, bits, i, bits, step, bits, i, bits, bits, i, step, bits, bits,
                i, bits, i);
    }
}

static void add_stride_stores(struct output *code, const struct stretch *stretch) {
    const struct cell *cell = NULL;
    FOR_EACH_CELL(i, cell, stretch)
    if (cell->is_varying)
        add(code,
            cell->is_narrow
                ? "cvt.s64.s32 %%rt_v, %%rt_stride32_%u;\nst.local.u64 [%%rt_at+%u], %%rt_v;\n"
                : "mov.b64 %%rt_v, %%rt_stride64_%u;\nst.local.u64 [%%rt_at+%u], %%rt_v;\n",
            i, 8 * stride_cell_of(stretch, i));
    add(code, "st.local.u32 [%%rt_at+4], %" PRIu64 ";\nadd.u32 %%rt_end, %%rt_at, %u;\n",
        tag_of(stretch, stretch->length + stretch->strides),
        8 * (stretch->length + stretch->strides));
}

static void add_first_round(struct output *code, const struct stretch *stretch) {
    const struct cell *cell = NULL;
    add(code,
        "st.local.u32 [%%rt_at+8], %%rt_round_path;\nmov.u32 %%rt_last_path, %%rt_round_path;\n"
        "mov.u32 %%rt_rounds, 0;\n");
    FOR_EACH_CELL(i, cell, stretch) {
        add(code,
            cell->is_narrow ? "st.local.v2.u32 [%%rt_at+%u], {%%rt_now32_%u, 0};\n"
                            : "st.local.u64 [%%rt_at+%u], %%rt_now64_%u;\n",
            8 * i, i);
        if (cell->is_varying)
            add(code, "mov.b%u %%rt_stride%u_%u, 0;\n", bits_of(cell), bits_of(cell), i);
    }
}

/* An entry's second round sets its strides. All lanes start a new entry if one must, so that their
 * entries can still be joined. */
const char *code_to_end_round(struct rewriter *rewriter, const struct stretch *stretch,
                              struct log log) {
    struct output code = {rewriter->arena, ""};
    const char *strides = new_label(rewriter);
    const char *counted = new_label(rewriter);
    add_comparisons(&code, stretch);
    add(&code,
        "activemask.b32 %%rt_m;\n"
        "vote.sync.any.pred %%rt_p, %%rt_p, %%rt_m;\n"
        "@!%%rt_p bra %s;\n"
        "setp.ne.or.u32 %%rt_q, %%rt_rounds, 1, %%rt_q;\n"
        "activemask.b32 %%rt_m;\n"
        "vote.sync.any.pred %%rt_q, %%rt_q, %%rt_m;\n"
        "@!%%rt_q bra %s;\n",
        counted, strides);
    add_header(&code, rewriter, stretch, log);
    add_first_round(&code, stretch);
    add(&code, "bra %s;\n%s:\n", counted, strides);
    add_stride_stores(&code, stretch);
    add(&code,
        "%s:\nadd.u32 %%rt_rounds, %%rt_rounds, 1;\nst.local.u32 [%%rt_at+12], %%rt_rounds;\n"
        "mov.u32 %%rt_round_path, 0;\n",
        counted);
    const struct cell *cell = NULL;
    FOR_EACH_CELL(i, cell, stretch)
    if (cell->shows_access && cell->is_conditional)
        add(&code, "mov.b64 %%rt_now64_%u, 0;\n", i);
    return code.text;
}
