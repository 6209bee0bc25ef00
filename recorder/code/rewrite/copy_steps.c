/* Asynchronous copies: cp.async, bulk and tensor copies, st.async, and their groups. */
#include "recorder/code/rewrite/steps.h"
#include "support/text.h"

#include <string.h>

enum {
    TENSOR_MAP_WORDS = 16,
};

/* A lane that copies nothing may have any source. */
static struct rt_step optional_source(struct rewriter *rewriter, const struct operand *amount) {
    const struct operand *source = operand(rewriter, 1);
    load_address(rewriter, source, FORM_GLOBAL, 0);
    if (amount->terms.items[0].reg->bits == 1)
        emit(rewriter, "@" TEXT_FORMAT " mov.b64 %%rt_v, 0;\n", TEXT_OF(amount->text));
    else
        emit(rewriter, "setp.eq.b32 %%rt_p, " TEXT_FORMAT ", 0;\n@%%rt_p mov.b64 %%rt_v, 0;\n",
             TEXT_OF(amount->text));
    struct rt_step step = step_at_loaded(
        rewriter, FORM_GLOBAL, is_invariant(rewriter, source) && is_invariant(rewriter, amount));
    step.flags |= RT_STEP_OPTIONAL;
    return step;
}

void record_copy(struct rewriter *rewriter) {
    const struct statement *statement = rewriter->statement;
    bool has_amount = statement->operands.count > 3U + has_modifier(statement, "L2::cache_hint");
    const struct operand *size = operand(rewriter, 2);
    const struct operand *amount = has_amount ? operand(rewriter, 3) : size;
    const struct reg *varying = amount->terms.items[0].reg;
    if (!size->is_number || (!varying && !amount->is_number))
        refuse_instruction(rewriter->arena, statement);
    uint64_t site = add_site(
        rewriter,
        (struct rt_site){.operation = RT_OP_ASYNC_COPY,
                         .space = RT_SPACE_GENERIC,
                         .flags = varying && varying->bits > 1 ? RT_SITE_PARTIAL_SOURCE : 0});
    struct rt_step write = step_at(rewriter, operand(rewriter, 0), FORM_SHARED);
    struct rt_step read = varying ? optional_source(rewriter, amount)
                                  : step_at(rewriter, operand(rewriter, 1), FORM_GLOBAL);
    write.site = read.site = site;
    write.flags |= RT_ACCESS_WRITE;
    read.flags |= RT_ACCESS_READ;
    add_access_steps(rewriter, write, first_bytes((uint64_t)size->number));
    add_access_steps(rewriter, read, first_bytes((uint64_t)(varying ? size : amount)->number));
}

/* The target's space comes first. */
enum form form_of_target(const struct statement *statement) {
    const char *shared = strstr(statement->opcode, ".shared");
    const char *global = strstr(statement->opcode, ".global");
    if (!shared || (global && global < shared))
        return FORM_GLOBAL;
    return starts_with(shared, ".shared::cluster") ? FORM_CLUSTER : FORM_SHARED;
}

enum form form_of_source(const struct statement *statement) {
    return form_of_target(statement) != FORM_GLOBAL && has_modifier(statement, "global")
               ? FORM_GLOBAL
               : FORM_SHARED;
}

static uint64_t bulk_site(struct rewriter *rewriter, enum form target, bool reduces) {
    uint64_t end = target == FORM_GLOBAL ? RT_SITE_BULK_GROUP : RT_SITE_TRANSFER;
    return add_site(rewriter, (struct rt_site){.operation = RT_OP_ASYNC_COPY,
                                               .space = RT_SPACE_GENERIC,
                                               .scope = reduces ? RT_SCOPE_DEVICE : RT_SCOPE_WEAK,
                                               .flags = end | RT_SITE_ASYNC_PROXY});
}

void record_bulk_copy(struct rewriter *rewriter) {
    const struct statement *statement = rewriter->statement;
    if (has_modifier(statement, "multicast") || has_modifier(statement, "cp_mask"))
        refuse_instruction(rewriter->arena, statement);
    enum form target = form_of_target(statement);
    enum form source = form_of_source(statement);
    bool reduces = has_modifier(statement, "reduce");
    const struct operand *size = operand(rewriter, 2);
    if (target != FORM_GLOBAL)
        add_step(rewriter, mbarrier_step(rewriter, operand(rewriter, 3), target,
                                         RT_MBARRIER_TRANSFER, 0, size));
    uint64_t site = bulk_site(rewriter, target, reduces);
    add_span(rewriter, step_at(rewriter, operand(rewriter, 0), target), site,
             RT_ACCESS_WRITE | (reduces ? RT_ACCESS_READ : 0U), size);
    add_span(rewriter, step_at(rewriter, operand(rewriter, 1), source),
             reduces ? bulk_site(rewriter, target, false) : site, RT_ACCESS_READ, size);
}

static void store_operand(struct rewriter *rewriter, enum form form) {
    store_cell(rewriter, new_cell(rewriter, form, false));
}

/* As rt_fold_fingerprint. */
static void store_fingerprint(struct rewriter *rewriter, const struct operand *map) {
    load_address(rewriter, map, FORM_GENERIC, 0);
    const char *again = new_label(rewriter);
    emit(rewriter,
         "{\n.reg .b64 %%rt_map;\nmov.b64 %%rt_map, %%rt_v;\nmov.b64 %%rt_v, 0;\nmov.u32 %%rt_x, "
         "%d;\n"
         "%s:\n.pragma \"nounroll\";\n"
         "ld.u64 %%rt_u, [%%rt_map];\n"
         "xor.b64 %%rt_v, %%rt_v, %%rt_u;\n"
         "mul.lo.u64 %%rt_v, %%rt_v, 0x9e3779b97f4a7c15;\n"
         "shr.u64 %%rt_u, %%rt_v, 32;\n"
         "xor.b64 %%rt_v, %%rt_v, %%rt_u;\n"
         "shr.u64 %%rt_v, %%rt_v, 5;\n"
         "add.u64 %%rt_map, %%rt_map, 8;\n"
         "sub.u32 %%rt_x, %%rt_x, 1;\n"
         "setp.ne.u32 %%rt_p, %%rt_x, 0;\n"
         "@%%rt_p bra %s;\n}\n",
         TENSOR_MAP_WORDS, again, again);
    store_operand(rewriter, FORM_GLOBAL);
}

/* A mode that racetape does not follow gets a fingerprint that no map has. */
static bool is_tiled(const struct statement *statement) {
    return !strstr(statement->opcode, ".im2col") && !strstr(statement->opcode, ".tile::") &&
           !has_modifier(statement, "cta_group::2");
}

static void store_tensor_mbarrier(struct rewriter *rewriter, enum form target) {
    const struct statement *statement = rewriter->statement;
    emit(rewriter, "mov.u32 %%rt_w, 0;\n");
    if (target != FORM_GLOBAL)
        load_mbarrier(rewriter, operand(rewriter, 2), target);
    emit(rewriter, "mov.u32 %%rt_x, 0;\n");
    if (has_modifier(statement, "multicast"))
        load_number(rewriter, "%rt_x",
                    operand(rewriter, statement->operands.count - 1 -
                                          has_modifier(statement, "L2::cache_hint")));
    emit(rewriter, "mov.b64 %%rt_v, {%%rt_w, %%rt_x};\n");
    store_operand(rewriter, FORM_GLOBAL);
}

void record_tensor_copy(struct rewriter *rewriter) {
    const struct statement *statement = rewriter->statement;
    enum form target = form_of_target(statement);
    bool loads = target != FORM_GLOBAL;
    bool reduces = has_modifier(statement, "reduce");
    const struct operand *map = operand(rewriter, loads);
    if (map->terms.count > 1 + RT_TENSOR_DIMENSIONS)
        refuse_instruction(rewriter->arena, statement);
    struct rt_step step = {
        .site = bulk_site(rewriter, target, reduces),
        .kind = RT_EVENT_TENSOR_COPY,
        .argument = loads     ? RT_TENSOR_LOAD
                    : reduces ? RT_TENSOR_REDUCE
                              : RT_TENSOR_STORE,
        .operand_cell = cell_of_ticket(rewriter),
        .operand_count = RT_TENSOR_COORDINATES + map->terms.count - 1,
    };
    rewriter->plan->copies_tensors = true;
    store_tensor_mbarrier(rewriter, target);
    if (is_tiled(statement)) {
        store_fingerprint(rewriter, map);
    } else {
        emit(rewriter, "mov.u32 %%rt_w, 0;\n");
        store_operand(rewriter, FORM_NUMBER);
    }
    load_mbarrier(rewriter, operand(rewriter, !loads), loads ? target : FORM_SHARED);
    store_operand(rewriter, FORM_NUMBER);
    for (size_t i = 1; i < map->terms.count; i++) {
        load_narrow(rewriter, "%rt_w", map->terms.items[i]);
        store_operand(rewriter, FORM_NUMBER);
    }
    add_step(rewriter, step);
}

void record_remote_store(struct rewriter *rewriter) {
    const struct statement *statement = rewriter->statement;
    if (!has_modifier(statement, "mbarrier"))
        refuse_instruction(rewriter->arena, statement);
    bool reduces = opcode_is(statement, "red");
    enum form form = has_modifier(statement, "shared") ? FORM_CLUSTER : FORM_GENERIC;
    uint64_t size = type_bits(statement) / 8 * operand(rewriter, 1)->terms.count;
    add_step(rewriter,
             mbarrier_step(rewriter, operand(rewriter, 2), form, RT_MBARRIER_TRANSFER, size, NULL));
    struct rt_step step = step_at(rewriter, operand(rewriter, 0), form);
    step.site = add_site(
        rewriter, (struct rt_site){.operation = reduces ? RT_OP_ATOMIC : RT_OP_STORE,
                                   .space = RT_SPACE_SHARED,
                                   .scope = reduces ? RT_SCOPE_CLUSTER : RT_SCOPE_WEAK,
                                   .flags = RT_SITE_TRANSFER | (reduces ? RT_SITE_NO_RESULT : 0U)});
    step.flags |= RT_ACCESS_WRITE | (reduces ? RT_ACCESS_READ : 0U);
    add_access_steps(rewriter, step, first_bytes(size));
}

void record_group(struct rewriter *rewriter) {
    const struct statement *statement = rewriter->statement;
    bool is_matrix = opcode_is(statement, "wgmma");
    bool is_bulk = has_modifier(statement, "bulk");
    struct rt_step commit = {.kind = is_matrix ? RT_EVENT_COMMIT_MATRICES
                                     : is_bulk ? RT_EVENT_COMMIT_BULK
                                               : RT_EVENT_COMMIT_COPIES};
    struct rt_step await = {.kind = is_matrix ? RT_EVENT_AWAIT_MATRICES
                                    : is_bulk ? RT_EVENT_AWAIT_BULK
                                              : RT_EVENT_AWAIT_COPIES};
    if (has_modifier(statement, "wait_group")) {
        if (!operand(rewriter, 0)->is_number)
            refuse_instruction(rewriter->arena, statement);
        await.argument = rt_pack((uint64_t)operand(rewriter, 0)->number, RT_BULK_GROUPS_LEFT) |
                         rt_pack(has_modifier(statement, "read"), RT_BULK_READS_ONLY);
    } else {
        add_step(rewriter, commit);
    }
    if (!has_modifier(statement, "commit_group"))
        add_step(rewriter, await);
}
