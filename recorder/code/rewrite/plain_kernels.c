#include "recorder/code/rewrite/plain_kernels.h"

#include "recorder/code/rewrite/steps.h"

#include <string.h>

enum {
    GUESSED_ITERATIONS = 64,
    GUESSED_OUTER_ITERATIONS = 32,
};

/* Machine code does not show how much such a copy reads. */
static bool may_fill_with_zeros(const struct statement *copy) {
    const struct operand *operands = copy->operands.items;
    return copy->operands.count > 3 &&
           (!operands[3].is_number || operands[3].number != operands[2].number);
}

/* The engines excuse different ones, and ptxas may skip the load. */
static bool may_discard_load(const struct statement *choice) {
    FOR_EACH (source, choice->operands) {
        const struct reg *reg = source->terms.count ? source->terms.items[0].reg : NULL;
        if (reg && reg->mentions == 2 && reg->definitions == 1 &&
            opcode_is(reg->definition, "ld") && space_of_instruction(reg->definition))
            return true;
    }
    return false;
}

/* Machine code does not show which variable an index is for, nor whose a generic address is. */
static bool hides_memory(const struct module *module, const struct statement *statement) {
    if (opcode_is(statement, "cvta"))
        return has_modifier(statement, "const") || has_modifier(statement, "param");
    if (!opcode_is(statement, "ld"))
        return opcode_is(statement, "mapa");
    int64_t distance = 0;
    return has_modifier(statement, "local") ||
           (has_modifier(statement, "const") &&
            base_of(operand_at(module->arena, statement, 1), FORM_GLOBAL, &distance).reg);
}

/* What is left out here is under THE BINARY ENGINE and FAULTS in racetape-limits(7). */
static bool is_plain(const struct module *module, const struct statement *statement,
                     const struct semantics *semantics) {
    switch (semantics->kind) {
    case KIND_IRRELEVANT:
        return opcode_is(statement, "selp") ? !may_discard_load(statement)
                                            : !hides_memory(module, statement);
    case KIND_CALL:
        return callee_of(module, statement) != CALLEE_FAILS;
    case KIND_END:
        return !opcode_is(statement, "trap");
    case KIND_ACCESS:
        /* ptxas makes a smaller atomic of accesses to its whole word, and widens a cluster's. */
        return !semantics->releases && !semantics->acquires &&
               semantics->scope != RT_SCOPE_CLUSTER &&
               (semantics->operation >= RT_OP_ATOMIC ? type_bits(statement) >= 32
                                                     : !semantics->scope);
    case KIND_BARRIER:
        return !has_modifier(statement, "arrive");
    case KIND_GROUP:
        return opcode_is(statement, "cp.async") && !has_modifier(statement, "bulk");
    case KIND_COPY:
        return !may_fill_with_zeros(statement);
    case KIND_MATRIX_ROWS:
    case KIND_SYNCWARP:
    case KIND_TEXTURE:
        return true;
    default:
        return false;
    }
}

static void add_store(const struct rewriter *rewriter, struct plain_kernel *kernel) {
    const struct statement *store = rewriter->statement;
    const char *text = strstr(store->text.start, store->opcode);
    struct uniform_store found = {text ? hash_of_statement(text) : 0, stored_value(rewriter)};
    if (found.value && !TRY_PUSH(kernel->accesses.stores, found))
        refuse(rewriter->arena, "memory ran out");
}

/* A loop is taken to reach from its header to the last block that leads back to it. */
static double guessed_runs(const struct flow_graph *graph, uint32_t node) {
    if (!graph->nodes[node].may_repeat)
        return 1;
    uint32_t rank = graph->nodes[node].rank;
    double runs = 0;
    for (uint32_t earlier = 0; earlier <= rank; earlier++) {
        if (!graph->nodes[graph->order[earlier]].is_loop_header)
            continue;
        bool encloses = false;
        FOR_EACH (edge, graph->nodes[graph->order[earlier]].in)
            encloses |=
                flow_is_reachable(graph, edge->from) && graph->nodes[edge->from].rank >= rank;
        if (encloses)
            runs = runs > 0 ? runs * GUESSED_OUTER_ITERATIONS : GUESSED_ITERATIONS;
    }
    return runs > 0 ? runs : GUESSED_ITERATIONS;
}

static bool judge(const struct module *module, struct plain_kernel *kernel) {
    const struct function_summary *summary = summarize_module(module);
    bool are_all_plain = module->files.count > 0;
    unsigned atomic_sizes = 0; /* Each is a power of two. */
    FOR_EACH (function, module->functions) {
        for (uint32_t node = 0; node < summary->blocks.count; node++) {
            const struct basic_block *block = &summary->blocks.items[node];
            double runs = guessed_runs(summary->blocks.graph, node);
            for (const struct statement *at = block->first; at < block->end; at++) {
                const struct semantics *semantics =
                    &summary->semantics[at - function->statements.items];
                are_all_plain &= !at->opcode || is_plain(module, at, semantics);
                atomic_sizes |= semantics->operation >= RT_OP_ATOMIC ? type_bits(at) : 0;
                kernel->events += semantics->kind >= KIND_ACCESS ? runs : 0;
                struct rewriter rewriter = {module->arena, module, function, .summary = summary,
                                            .statement = at};
                if (are_all_plain && semantics->operation == RT_OP_LOAD)
                    kernel->accesses.loaded_bytes +=
                        (size_t)__builtin_popcountll(touched_bytes(&rewriter, at));
                kernel->accesses.global_loads +=
                    semantics->operation == RT_OP_LOAD && semantics->space != RT_SPACE_SHARED;
                if (are_all_plain && semantics->operation == RT_OP_STORE)
                    add_store(&rewriter, kernel);
            }
        }
        summary++;
    }
    return are_all_plain && !(atomic_sizes & (atomic_sizes - 1));
}

static void try_to_judge(struct arena *arena, const char *text, struct plain_kernel *kernel) {
    if (setjmp(arena->escape->target)) /* NOLINT(cert-err52-cpp) */
        return;
    struct module module = parse_module(arena, text);
    kernel->is_plain = judge(&module, kernel);
}

struct plain_kernel judge_kernel(const char *text) {
    struct escape escape;
    struct arena arena = {&escape};
    struct plain_kernel kernel = {.events = 1};
    try_to_judge(&arena, text, &kernel);
    arena_release(&arena);
    return kernel;
}
