#include "recorder/code/ptx/graph.h"

#include <stdlib.h>

enum {
    MAX_LOOP_BLOCKS = 256,
};

struct label {
    struct text name;
    uint32_t scope;
    struct statement *statement;
};

struct builder {
    struct arena *arena;
    const struct function *function;
    LIST(struct label) labels; /* Sorted. */
    bool *starts_block;        /* These two have an item for each statement. */
    size_t *block_of;
    struct graph graph;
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
    return order ? order : (a->scope > b->scope) - (a->scope < b->scope);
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
    builder->block_of = arena_take(builder->arena, count, sizeof(size_t));
    for (size_t i = 0; i < count; i++) {
        for (size_t which = 0, at = 0; (at = target_of(builder, &statements[i], which)) != SIZE_MAX;
             which++)
            builder->starts_block[at] = true;
        builder->starts_block[i + 1] |=
            branches(&statements[i]) || ends_thread_or_call(&statements[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (!i || builder->starts_block[i])
            APPEND(builder->arena, builder->graph.blocks, {&statements[i]});
        builder->block_of[i] = builder->graph.blocks.count - 1;
        builder->graph.blocks.items[builder->block_of[i]].end = &statements[i + 1];
    }
}

static void link_block(const struct builder *builder, struct block *block) {
    struct block *blocks = builder->graph.blocks.items;
    const struct statement *last = block->end - 1;
    for (size_t which = 0, at = 0; (at = target_of(builder, last, which)) != SIZE_MAX; which++)
        APPEND(builder->arena, block->successors, &blocks[builder->block_of[at]]);
    if (opcode_is(last, "bra") && block->successors.count)
        block->taken = block->successors.items[0];
    if ((last->guard.text.start || !(branches(last) || ends_thread_or_call(last))) &&
        block + 1 < blocks + builder->graph.blocks.count) {
        block->next = block + 1;
        APPEND(builder->arena, block->successors, block->next);
    }
}

static void find_order(struct arena *arena, struct graph *graph) {
    struct visit {
        struct block *block;
        size_t done;
    } *stack = arena_take(arena, graph->blocks.count, sizeof *stack);
    struct block **place = arena_take(arena, graph->blocks.count, sizeof(struct block *));
    place += graph->blocks.count;
    stack[0].block = graph->blocks.items;
    stack[0].block->rank = 1;
    for (size_t depth = 1; depth;) {
        struct visit *top = &stack[depth - 1];
        if (top->done == top->block->successors.count) {
            *--place = stack[--depth].block;
            graph->order.list.count++;
            continue;
        }
        struct block *successor = top->block->successors.items[top->done++];
        APPEND(arena, successor->predecessors, top->block);
        if (!successor->rank++)
            stack[depth++] = (struct visit){successor};
    }
    graph->order.list.items = place;
    for (size_t i = 0; i < graph->order.list.count; i++)
        place[i]->rank = i + 1;
}

struct graph build_graph(struct arena *arena, const struct function *function) {
    struct builder builder = {arena, function};
    FOR_EACH_IN (statement, function->statements)
        if (statement->label.start)
            APPEND(arena, builder.labels, {statement->label, statement->scope, statement});
    if (builder.labels.count)
        qsort(builder.labels.items, builder.labels.count, sizeof(struct label), compare_labels);
    cut_into_blocks(&builder);
    FOR_EACH_IN (block, builder.graph.blocks)
        link_block(&builder, block);
    if (builder.graph.blocks.count)
        find_order(arena, &builder.graph);
    FOR_EACH_IN (block, builder.graph.blocks)
        FOR_EACH_IN (predecessor, block->predecessors)
            block->is_header |= (*predecessor)->rank >= block->rank;
    return builder.graph;
}

bool is_among(const struct blocks *blocks, const struct block *block) {
    FOR_EACH_IN (member, blocks->list)
        if (*member == block)
            return true;
    return false;
}

static int compare_ranks(const void *left, const void *right) {
    size_t a = (*(struct block *const *)left)->rank;
    size_t b = (*(struct block *const *)right)->rank;
    return (a > b) - (a < b);
}

struct blocks innermost_loop(struct arena *arena, struct block *header) {
    struct blocks loop = {0};
    APPEND(arena, loop.list, header);
    for (size_t i = 0; i < loop.list.count; i++) {
        const struct block *member = loop.list.items[i];
        if (i == MAX_LOOP_BLOCKS || (i && (member->is_header || member->rank < header->rank)))
            return (struct blocks){0};
        FOR_EACH_IN (predecessor, member->predecessors)
            if ((i || (*predecessor)->rank >= header->rank) && !is_among(&loop, *predecessor))
                APPEND(arena, loop.list, *predecessor);
    }
    qsort(loop.list.items, loop.list.count, sizeof(struct block *), compare_ranks);
    return loop;
}
