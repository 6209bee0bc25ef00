/* Conditional constant propagation (Wegman and Zadeck) in one sweep, so nothing is known of what a
 * loop changes. An index of a thread or block is known to lie within bounds, and so is what it
 * picks from a table of bytes among the arguments. */
#include "recorder/code/flow/pruning.h"

struct sweep {
    struct ssa *ssa;
    const struct launch_values *launch;
    struct known_values known;
};

static const struct bounds unknown;

static struct bounds exactly(uint64_t number) {
    return (struct bounds){number, number, true};
}

static struct bounds of_arguments(const struct launch_values *launch, struct bounds offset,
                                  uint64_t bytes) {
    if (!offset.is_known || offset.high > launch->argument_bytes || !bytes || bytes > WORD_BYTES ||
        bytes > launch->argument_bytes - offset.high || (bytes > 1 && !is_exact(offset)))
        return unknown;
    struct bounds found = {UINT64_MAX, 0, true};
    for (uint64_t at = offset.low; at <= offset.high; at++) {
        uint64_t value = 0;
        for (uint64_t byte = 0; byte < bytes; byte++)
            value |= (uint64_t)launch->arguments[at + byte] << 8 * byte;
        found.low = value < found.low ? value : found.low;
        found.high = value > found.high ? value : found.high;
    }
    return found;
}

static struct bounds of_sum(struct bounds a, struct bounds b) {
    struct bounds sum = {a.low + b.low, a.high + b.high, a.is_known && b.is_known};
    return (sum.low < a.low) == (sum.high < a.high) ? sum : unknown;
}

static struct bounds of_product(struct bounds a, struct bounds b) {
    struct bounds product = {a.low * b.low, 0, a.is_known && b.is_known};
    bool overflows = __builtin_mul_overflow(a.high, b.high, &product.high);
    return overflows && !(is_exact(a) && is_exact(b)) ? unknown : product;
}

struct bounds offsets_of_load(const struct ssa *ssa, const struct known_values *known,
                              const struct operation *load) {
    const struct operation *sum = operation_of(ssa, load->sources[0]);
    const struct operation *start = operation_of(ssa, sum->sources[0]);
    if (load->kind != OP_LOAD || load->memory != MEMORY_ARGUMENTS || sum->kind != OP_ADD ||
        sum->bits < 64 || start->kind != OP_ADDRESS || start->memory != MEMORY_ARGUMENTS)
        return unknown;
    struct bounds offsets =
        of_sum(known->bounds[sum->sources[1]], exactly(start->number + load->number));
    return offsets.high < ssa->program->argument_bytes ? offsets : unknown;
}

static struct bounds signed_word(struct bounds word) {
    const uint64_t sign = UINT64_C(1) << (HALF_BITS - 1);
    return (word.low ^ word.high) & sign || word.high > UINT32_MAX
               ? unknown
               : (struct bounds){word.low ^ sign, word.high ^ sign, word.is_known};
}

static struct bounds of_comparison(const struct operation *operation, const struct bounds in[3]) {
    uint64_t outcomes = operation->number;
    struct bounds a = outcomes & COMPARES_SIGNED_WORDS ? signed_word(in[0]) : in[0];
    struct bounds b = outcomes & COMPARES_SIGNED_WORDS ? signed_word(in[1]) : in[1];
    uint64_t possible = (a.low < b.high ? IF_LESS : 0U) | (a.high > b.low ? IF_GREATER : 0U) |
                        (a.low <= b.high && b.low <= a.high ? IF_EQUAL : 0U);
    if (!a.is_known || !b.is_known)
        return unknown;
    if (operation->sources[2] && (possible & IF_EQUAL))
        return possible == IF_EQUAL ? in[2] : unknown;
    return !(possible & outcomes) ? exactly(0) : !(possible & ~outcomes) ? exactly(1) : unknown;
}

/* Known if it is the same for all values of the sources that are not. */
static struct bounds of_logic(uint64_t table, const struct bounds in[3], uint64_t mask) {
    uint64_t may_be[2] = {0};
    for (unsigned row = 0; row < 8; row++) {
        uint64_t bits = mask;
        for (unsigned i = 0; i < 3; i++)
            bits &= !is_exact(in[i]) ? mask : row & 4U >> i ? in[i].low : ~in[i].low;
        may_be[table >> row & 1] |= bits;
    }
    return may_be[0] & may_be[1] ? unknown : exactly(may_be[1]);
}

static struct bounds of_permutation(uint64_t selector, const struct bounds in[3]) {
    uint64_t bytes = (in[0].low & UINT32_MAX) | in[1].low << HALF_BITS;
    uint64_t result = 0;
    for (unsigned at = 0; at < HALF_BITS; at += 8, selector >>= 4) {
        uint64_t byte = bytes >> 8 * (selector & 7) & UINT8_MAX;
        result |= (selector & 8 ? byte / 128 * UINT8_MAX : byte) << at;
    }
    return is_exact(in[0]) && is_exact(in[1]) ? exactly(result) : unknown;
}

static struct bounds of_function(const struct sweep *sweep, const struct operation *operation,
                                 const struct bounds in[3]) {
    uint64_t axis = operation->number % 6;
    uint64_t extent = axis < 3 ? sweep->launch->grid[axis] : sweep->launch->block[axis - 3];
    switch (operation->function) {
    case FUNCTION_COMPARE:
        return of_comparison(operation, in);
    case FUNCTION_LOGIC:
        return of_logic(operation->number, in, low_bits(operation->bits));
    case FUNCTION_PERMUTE:
        return of_permutation(operation->number, in);
    case FUNCTION_EXTENT:
        return exactly(extent);
    case FUNCTION_INDEX:
        return (struct bounds){0, extent - 1, extent};
    default:
        return unknown;
    }
}

static struct bounds of_operation(const struct sweep *sweep, const struct operation *operation) {
    const struct bounds *all = sweep->known.bounds;
    const struct bounds in[3] = {all[operation->sources[0]], all[operation->sources[1]],
                                 all[operation->sources[2]]};
    bool are_exact = is_exact(in[0]) && is_exact(in[1]);
    uint64_t number = operation->number;
    switch (operation->kind) {
    case OP_CONSTANT:
        return exactly(number);
    case OP_ARGUMENT:
        return of_arguments(sweep->launch, exactly(number), (operation->bits + 7U) / 8);
    case OP_LOAD:
        return of_arguments(sweep->launch, offsets_of_load(sweep->ssa, &sweep->known, operation),
                            operation->bytes);
    case OP_COPY:
        return in[0];
    case OP_ADD:
        return of_sum(in[0], in[1]);
    case OP_SUBTRACT:
        return are_exact ? exactly(in[0].low - in[1].low) : unknown;
    case OP_PAIR:
        return are_exact ? exactly(in[0].low + (in[1].low << HALF_BITS)) : unknown;
    case OP_SHIFT_RIGHT:
        return (struct bounds){in[0].low >> number % 64, in[0].high >> number % 64,
                               in[0].is_known && number < 64};
    case OP_SHIFT_LEFT:
        return number < 64 ? of_product(in[0], exactly(UINT64_C(1) << number)) : unknown;
    case OP_MULTIPLY:
        return of_product(in[0], in[1]);
    case OP_AND:
        return of_logic(TABLE_OF_A & TABLE_OF_B, in, low_bits(operation->bits));
    case OP_OR:
        return of_logic(TABLE_OF_A | TABLE_OF_B, in, low_bits(operation->bits));
    case OP_SELECT:
        return is_exact(in[2]) ? in[!in[2].low] : unknown;
    case OP_EQUAL:
    case OP_COMPUTE:
        return of_function(sweep, operation, in);
    default:
        return unknown;
    }
}

static struct bounds cut_to(struct bounds bounds, unsigned bits) {
    uint64_t mask = low_bits(bits);
    return (bounds.low ^ bounds.high) & ~mask
               ? unknown
               : (struct bounds){bounds.low & mask, bounds.high & mask, bounds.is_known};
}

/* An edge that the sweep has yet to come to is live if its block is, unless that dominates it. */
static void enter_block(const struct sweep *sweep, uint32_t index) {
    const struct ssa *ssa = sweep->ssa;
    struct live_block *block = &sweep->known.blocks[index];
    FOR_EACH (edge, ssa->graph->nodes[index].in)
        block->is_live |= flow_is_reachable(ssa->graph, edge->from) &&
                          ssa->dominance[edge->from].position > ssa->dominance[index].position &&
                          !dominates(&ssa->dominance[index], &ssa->dominance[edge->from]);
    if (block->inputs_seen < ssa->blocks.items[index].input_count)
        return;
    FOR_EACH (phi, ssa->blocks.items[index].phis) {
        struct bounds common = unknown;
        size_t live = 0;
        for (uint32_t i = 0; i < block->inputs_seen; i++) {
            struct bounds input = sweep->known.bounds[ssa->values.items[*phi].inputs[i].value];
            if (block->live_inputs[i])
                common = !live++ || (is_exact(input) && is_exact(common) && input.low == common.low)
                             ? input
                             : unknown;
        }
        sweep->known.bounds[*phi] = common;
    }
}

/* The first edge of a block with a condition is that of its jump. A block that only may be live, as
 * enter_block has assumed, does not make live the dead loop around it. */
static void leave_block(const struct sweep *sweep, uint32_t index) {
    const struct ssa *ssa = sweep->ssa;
    const struct ssa_block *block = &ssa->blocks.items[index];
    struct bounds condition = block->condition ? sweep->known.bounds[block->condition] : unknown;
    const struct flow_edges *edges = &ssa->graph->nodes[index].out;
    for (size_t i = 0; i < edges->count; i++) {
        uint32_t to = edges->items[i].to;
        struct live_block *next = &sweep->known.blocks[to];
        bool is_live = sweep->known.blocks[index].is_live &&
                       (next->is_live || !dominates(&ssa->dominance[to], &ssa->dominance[index])) &&
                       (!is_exact(condition) ||
                        holds(condition, &ssa->program->operations.items[block->end - 1]) == !i);
        next->live_inputs[next->inputs_seen++] = is_live;
        next->is_live |= is_live;
    }
}

struct known_values find_known_values(struct ssa *ssa, const struct launch_values *launch) {
    struct arena *arena = ssa->budget.arena;
    const struct flow_graph *graph = ssa->graph;
    struct sweep sweep = {ssa,
                          launch,
                          {arena_take(arena, ssa->values.count, sizeof *sweep.known.bounds),
                           arena_take(arena, graph->count, sizeof *sweep.known.blocks)}};
    for (uint32_t i = 0; i < graph->count; i++)
        sweep.known.blocks[i].live_inputs =
            arena_take(arena, graph->nodes[i].in.count, sizeof(bool));
    sweep.known.blocks[ENTRY_BLOCK].is_live = true;
    sweep.known.bounds[0] = exactly(0);
    uint32_t value = 1;
    for (uint32_t position = 0; position < graph->reachable_count; position++) {
        uint32_t block = ssa->preorder[position];
        enter_block(&sweep, block);
        for (; value < ssa->blocks.items[block].end_of_values; value++)
            if (operation_of(ssa, value)->kind != OP_PHI)
                sweep.known.bounds[value] = cut_to(of_operation(&sweep, operation_of(ssa, value)),
                                                   operation_of(ssa, value)->bits);
        leave_block(&sweep, block);
    }
    return sweep.known;
}
