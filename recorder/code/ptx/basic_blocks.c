#include "recorder/code/ptx/function_summary.h"

#include <stdlib.h>

struct label {
    struct text name;
    uint32_t scope;
    struct statement *statement;
};

struct builder {
    struct arena *arena;
    const struct function *function;
    VECTOR(struct label) labels; /* Sorted. */
    bool *starts_block;          /* These two have an item for each statement. */
    uint32_t *block_of;
    struct basic_blocks blocks;
    VECTOR(struct flow_edge) edges;
};

bool ends_thread_or_call(const struct statement *statement) {
    return opcode_is(statement, "ret") || opcode_is(statement, "exit") ||
           opcode_is(statement, "trap");
}

static bool branches(const struct statement *statement) {
    return opcode_is(statement, "bra") || opcode_is(statement, "brx");
}

static int compare_labels(const void *left, const void *right) {
    const struct label *a = left;
    const struct label *b = right;
    int order = compare_texts(a->name, b->name);
    return order ? order : COMPARE(a->scope, b->scope);
}

static struct statement *find_label(const struct builder *builder, struct text name,
                                    uint32_t scope) {
    for (struct label key = {name, scope}; builder->labels.count;
         key.scope = builder->function->scopes.items[key.scope].parent) {
        const struct label *found =
            bsearch(&key, builder->labels.items, builder->labels.count, sizeof key, compare_labels);
        if (found)
            return found->statement;
        if (!key.scope)
            break;
    }
    refuse(builder->arena, "its PTX lacks the label " TEXT_FORMAT, TEXT_OF(name));
}

/* The index of the statement that a branch may go to, or SIZE_MAX after the last. */
static size_t target_of(const struct builder *builder, const struct statement *branch,
                        size_t which) {
    if (!branches(branch) || !branch->operands.count)
        return SIZE_MAX;
    const struct statement *target =
        find_label(builder, branch->operands.items[branch->operands.count - 1].text, branch->scope);
    if (which >= (target->targets.count ? target->targets.count : 1))
        return SIZE_MAX;
    if (target->targets.count)
        target = find_label(builder, target->targets.items[which], target->scope);
    return (size_t)(target - builder->function->statements.items);
}

static void cut_into_blocks(struct builder *builder) {
    size_t count = builder->function->statements.count;
    struct statement *statements = builder->function->statements.items;
    builder->starts_block = arena_take(builder->arena, count + 1, sizeof(bool));
    builder->block_of = arena_take(builder->arena, count, sizeof(uint32_t));
    for (size_t i = 0; i < count; i++) {
        for (size_t which = 0, at = 0; (at = target_of(builder, &statements[i], which)) != SIZE_MAX;
             which++)
            builder->starts_block[at] = true;
        builder->starts_block[i + 1] |=
            branches(&statements[i]) || ends_thread_or_call(&statements[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (!i || builder->starts_block[i])
            APPEND(builder->arena, builder->blocks, {&statements[i], NULL, NO_BLOCK, NO_BLOCK});
        builder->block_of[i] = (uint32_t)builder->blocks.count - 1;
        builder->blocks.items[builder->block_of[i]].end = &statements[i + 1];
    }
}

static void add_edges(struct builder *builder, uint32_t from) {
    struct basic_block *block = &builder->blocks.items[from];
    const struct statement *last = block->end - 1;
    enum flow_edge_kind kind = opcode_is(last, "bra") ? FLOW_JUMP : FLOW_INDIRECT;
    for (size_t which = 0, at = 0; (at = target_of(builder, last, which)) != SIZE_MAX; which++) {
        APPEND(builder->arena, builder->edges, {from, builder->block_of[at], kind});
        if (kind == FLOW_JUMP && !which)
            block->taken = builder->block_of[at];
    }
    bool diverts = branches(last) || ends_thread_or_call(last);
    if ((last->guard.text.start || !diverts) && from + 1 < builder->blocks.count) {
        block->next = from + 1;
        APPEND(builder->arena, builder->edges, {from, block->next, FLOW_NEXT});
    }
}

struct basic_blocks find_blocks(struct arena *arena, const struct function *function) {
    struct builder builder = {arena, function};
    FOR_EACH (statement, function->statements)
        if (statement->label.start)
            APPEND(arena, builder.labels, {statement->label, statement->scope, statement});
    SORT(builder.labels, compare_labels);
    cut_into_blocks(&builder);
    uint32_t count = (uint32_t)builder.blocks.count;
    for (uint32_t i = 0; i < count; i++)
        add_edges(&builder, i);
    struct flow_edges edges = {builder.edges.items, builder.edges.count};
    builder.blocks.graph = arena_take(arena, 1, flow_graph_bytes(count, edges.count));
    flow_graph_init(builder.blocks.graph, count, 0, edges);
    return builder.blocks;
}
