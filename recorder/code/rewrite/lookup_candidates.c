/* Which accesses of a kernel may be dropped if they are redundant, and are likely to be worth a
 * lookup. */
#include "recorder/code/rewrite/redundant_accesses.h"

#include <string.h>

enum {
    /* Barriers are counted modulo this, which the barriers of most loops divide. */
    BARRIER_PERIOD = 60,

    /* What a register's value follows from. The bits from the last on stand for an index that is
     * loaded outside innermost loops, and for one in each of those. */
    FROM_THREAD = 1,
    FROM_BLOCK = 2,
    FROM_PLACE = FROM_THREAD | FROM_BLOCK,
    FIRST_INDEX_BIT = 2,
    LOOP_BITS = 63 - FIRST_INDEX_BIT,
};

#define FROM_INDEX_OUTSIDE_LOOPS (UINT64_C(1) << FIRST_INDEX_BIT)

/* Its only effect is to add to a word. An exchange would initialise it. */
static bool is_plain_atomic(const struct statement *statement, const struct semantics *semantics) {
    return semantics->kind == KIND_ACCESS && semantics->operation >= RT_OP_ATOMIC &&
           !semantics->reads_strongly && !semantics->acquires && !semantics->releases &&
           !has_modifier(statement, "exch") && !has_modifier(statement, "cas") &&
           vector_length(statement) == 1 && !strstr(statement->opcode, "x2");
}

/* The spaces in which nothing of the whole kernel speaks against dropping. */
static unsigned spaces_of_kernel(const struct rewriter *rewriter) {
    const struct function_summary *summary = rewriter->summary;
    if (!rewriter->function->is_kernel || summary->calls_recorded ||
        summary->has_ticketed_barriers || summary->waits_for_grid || summary->triggers_grid)
        return 0;
    unsigned spaces = summary->uses.has_order ? RT_SPACE_SHARED : RT_SPACE_GENERIC;
    FOR_EACH (statement, rewriter->function->statements) {
        if (!statement->opcode)
            continue;
        const struct semantics *semantics = semantics_at(rewriter, statement);
        enum kind kind = semantics->kind;
        ptrdiff_t callee = kind == KIND_CALL ? callee_of(rewriter->module, statement) : 0;
        if (callee == CALLEE_MALLOC || callee == CALLEE_FREE)
            return 0;
        /* Then accesses may meet across barriers, or come from other blocks. */
        if ((kind >= KIND_PRODUCT && kind <= KIND_GROUP) || opcode_is(statement, "mapa") ||
            has_modifier(statement, "shared::cluster") || (kind == KIND_CALL && callee >= 0) ||
            (kind == KIND_BARRIER && !is_block_barrier(statement, semantics)))
            spaces &= RT_SPACE_GLOBAL;
        /* It does not race with two blocks of its own cluster. */
        if (semantics->scope == RT_SCOPE_CLUSTER && semantics->space != RT_SPACE_SHARED)
            spaces &= RT_SPACE_SHARED;
        /* The analyzer tells by their addresses which loads feed one. */
        if (has_modifier(statement, "cas") && semantics->space != RT_SPACE_SHARED)
            spaces &= RT_SPACE_SHARED;
    }
    return spaces;
}

static bool may_be_dropped(const struct rewriter *rewriter, const struct statement *statement,
                           unsigned spaces) {
    const struct semantics *semantics = semantics_at(rewriter, statement);
    if (kind_to_record(rewriter, statement) != KIND_ACCESS ||
        semantics->space == RT_SPACE_GENERIC || !(semantics->space & spaces) ||
        statement->operands.count < 2 || !type_bits(statement))
        return false;
    const struct operand *address = &statement->operands.items[has_destination(statement)];
    if (!address->is_address || address->is_expression || address->terms.count != 1 ||
        !address->terms.items[0].reg)
        return false;
    if (semantics->operation == RT_OP_LOAD)
        return semantics->space == RT_SPACE_GLOBAL && !semantics->scope;
    return is_plain_atomic(statement, semantics) && type_bits(statement) >= 32 &&
           !takes_tickets(&rewriter->summary->uses, semantics->space);
}

/* For each basic block, the bit for an index that it loads. */
static uint64_t *index_bits_of_blocks(const struct rewriter *rewriter) {
    const struct flow_graph *graph = rewriter->summary->blocks.graph;
    uint64_t *bits = arena_take(rewriter->arena, graph->count, sizeof *bits);
    struct flow_loop loop;
    for (uint32_t node = 0; node < graph->count; node++)
        bits[node] = FROM_INDEX_OUTSIDE_LOOPS;
    for (uint32_t node = 0, loops = 0; node < graph->count; node++) {
        if (!graph->nodes[node].is_loop_header || !flow_innermost_loop(graph, node, &loop))
            continue;
        for (size_t i = 0; i < loop.count; i++)
            bits[loop.items[i]] = FROM_INDEX_OUTSIDE_LOOPS << (1 + loops % LOOP_BITS);
        loops++;
    }
    return bits;
}

static uint64_t origins_of_result(const struct statement *statement, const uint64_t *origins,
                                  uint64_t index_bit) {
    uint64_t found = 0;
    for (size_t i = 1; i < statement->operands.count; i++)
        FOR_EACH (term, statement->operands.items[i].terms)
            found |= term->reg                           ? origins[term->reg->number]
                     : text_begins(term->text, "%ctaid") ? FROM_BLOCK
                     : text_begins(term->text, "%tid") || text_is(term->text, "%laneid")
                         ? FROM_THREAD
                         : 0;
    /* A loop may also make its indices of an earlier one, as it takes the digits of a key. */
    if ((found & ~(uint64_t)FROM_PLACE) &&
        (opcode_is(statement, "shr") || opcode_is(statement, "bfe") || opcode_is(statement, "xor")))
        return found | index_bit;
    if (!(opcode_is(statement, "ld") || opcode_is(statement, "atom")) ||
        has_modifier(statement, "param"))
        return found;
    found |= has_modifier(statement, "shared") ? FROM_BLOCK : 0;
    return (found & FROM_PLACE) == FROM_PLACE ? found | index_bit : found;
}

/* The bit of the block's loop if data chooses between it and another block of that loop, as in a
 * merge, and else 0. */
static uint64_t origins_of_choice(const struct basic_blocks *blocks, uint32_t node,
                                  const uint64_t *origins, const uint64_t *index_bits) {
    struct flow_edges in = blocks->graph->nodes[node].in;
    if (in.count != 1 || index_bits[node] == FROM_INDEX_OUTSIDE_LOOPS)
        return 0;
    FOR_EACH (edge, blocks->graph->nodes[in.items[0].from].out)
        if (index_bits[edge->to] != index_bits[node])
            return 0;
    const struct reg *guard = blocks->items[in.items[0].from].end[-1].guard.reg;
    return guard ? origins[guard->number] & index_bits[node] : 0;
}

/* Whether some were new. A choice bears only on a register that is also set elsewhere. */
static bool add_origins(uint64_t *origins, const struct statement *statement, uint64_t of_result,
                        uint64_t of_choice) {
    bool has_changed = false;
    FOR_EACH (term, statement->operands.items[0].terms) {
        if (!term->reg)
            continue;
        uint64_t found = of_result | (term->reg->definitions > 1 ? of_choice : 0);
        has_changed |= (found & ~origins[term->reg->number]) != 0;
        origins[term->reg->number] |= found;
    }
    return has_changed;
}

/* For each register. Only speed depends on them. */
static uint64_t *find_origins(const struct rewriter *rewriter, const uint64_t *index_bits) {
    const struct basic_blocks *blocks = &rewriter->summary->blocks;
    uint64_t *origins =
        arena_take(rewriter->arena, rewriter->function->register_count + 1, sizeof *origins);
    for (bool again = true; again;) {
        again = false;
        FOR_EACH (block, *blocks) {
            uint32_t node = (uint32_t)(block - blocks->items);
            uint64_t choice = origins_of_choice(blocks, node, origins, index_bits);
            for (const struct statement *at = block->first; at < block->end; at++)
                if (at->opcode && has_destination(at))
                    again |= add_origins(origins, at,
                                         origins_of_result(at, origins, index_bits[node]), choice);
        }
    }
    return origins;
}

/* A loop that loads no index of its own folds, and an index that all blocks share is predicted. */
static void keep_irregular(const struct rewriter *rewriter, bool *candidates) {
    const struct basic_blocks *blocks = &rewriter->summary->blocks;
    const uint64_t *index_bits = index_bits_of_blocks(rewriter);
    const uint64_t *origins = find_origins(rewriter, index_bits);
    FOR_EACH (block, *blocks) {
        uint64_t wanted = index_bits[block - blocks->items];
        wanted = wanted == FROM_INDEX_OUTSIDE_LOOPS ? ~(uint64_t)FROM_PLACE : wanted;
        for (const struct statement *at = block->first; at < block->end; at++) {
            bool *is_candidate = &candidates[at - rewriter->function->statements.items];
            *is_candidate =
                *is_candidate &&
                (origins[at->operands.items[has_destination(at)].terms.items[0].reg->number] &
                 wanted);
        }
    }
}

/* `counts` has a bit for each number of barriers that a thread may have passed. */
static uint64_t counts_after(const struct rewriter *rewriter, const struct statement *statement,
                             uint64_t counts) {
    if (semantics_at(rewriter, statement)->kind != KIND_BARRIER)
        return counts;
    return rt_pack(counts << 1 | counts >> (BARRIER_PERIOD - 1), 0, BARRIER_PERIOD);
}

static void transfer(const void *context, const struct flow_edge *edge, uint64_t *counts) {
    const struct rewriter *rewriter = context;
    const struct basic_block *block = &rewriter->summary->blocks.items[edge->from];
    for (const struct statement *at = block->first; at < block->end; at++)
        *counts = counts_after(rewriter, at, *counts);
}

/* For each statement. Two threads are in one barrier interval if they have passed as many barriers,
 * whichever instructions those were. */
static const uint64_t *count_barriers(const struct rewriter *rewriter) {
    const struct basic_blocks *blocks = &rewriter->summary->blocks;
    uint64_t *at_start =
        arena_take(rewriter->arena, flow_fact_words(blocks->graph, 1), sizeof *at_start);
    uint64_t *counts =
        arena_take(rewriter->arena, rewriter->function->statements.count, sizeof *counts);
    at_start[blocks->graph->order[0]] = 1;
    flow_solve(blocks->graph, (struct flow_problem){FLOW_FORWARD, 1, transfer, rewriter}, at_start);
    FOR_EACH (block, *blocks) {
        uint64_t present = at_start[block - blocks->items];
        for (const struct statement *at = block->first; at < block->end; at++)
            counts[at - rewriter->function->statements.items] = present =
                counts_after(rewriter, at, present);
    }
    return counts;
}

static void keep_among_atomics(const struct rewriter *rewriter, bool *candidates) {
    const uint64_t *counts = count_barriers(rewriter);
    const struct statement *statements = rewriter->function->statements.items;
    uint64_t conflicts_of_narrow = 0;
    uint64_t conflicts_of_wide = 0;
    FOR_EACH (statement, rewriter->function->statements) {
        const struct semantics *semantics = semantics_at(rewriter, statement);
        if (semantics->kind < KIND_ACCESS || semantics->kind > KIND_MATRIX_TILE ||
            !(space_of_instruction(statement) & RT_SPACE_SHARED))
            continue;
        unsigned bits = is_plain_atomic(statement, semantics) ? type_bits(statement) : 0;
        conflicts_of_narrow |= bits == 32 ? 0 : counts[statement - statements];
        conflicts_of_wide |= bits == 64 ? 0 : counts[statement - statements];
    }
    for (size_t i = 0; i < rewriter->function->statements.count; i++)
        if (candidates[i] && rewriter->summary->semantics[i].space == RT_SPACE_SHARED)
            candidates[i] = !(counts[i] & (type_bits(&statements[i]) == 32 ? conflicts_of_narrow
                                                                           : conflicts_of_wide));
}

const bool *find_lookup_candidates(const struct rewriter *rewriter) {
    size_t count = rewriter->function->statements.count;
    unsigned spaces = spaces_of_kernel(rewriter);
    bool *candidates = arena_take(rewriter->arena, count, sizeof *candidates);
    unsigned found = 0;
    for (size_t i = 0; spaces && i < count; i++) {
        candidates[i] = may_be_dropped(rewriter, &rewriter->function->statements.items[i], spaces);
        found |= candidates[i] ? rewriter->summary->semantics[i].space : 0U;
    }
    if (!found)
        return NULL;
    keep_irregular(rewriter, candidates);
    if (found & RT_SPACE_SHARED)
        keep_among_atomics(rewriter, candidates);
    return candidates;
}
