/* Finds a kernel's dependence as a backward slice from its events (Weiser, "Program Slicing").
 *
 * What the two launches must have in common is a need. A value may need to agree in some of its
 * bits, to agree in being null, or to have moved as its base has. A block may need to run alike,
 * which needs the branches that it depends on. Needs start at the events, and are passed on until
 * they end at arguments and memory. One that reaches an OP_VARYING cannot be met. */
#include "recorder/code/flow/ssa.h"

#include <assert.h>
#include <string.h>

#define ALL_BITS UINT64_MAX

struct need {
    uint64_t bits;
    bool nullness, move;
    bool is_pending;
};

/* The exchanges with one number. */
struct exchanges {
    uint64_t number;
    number_list mixed; /* Those at which a thread may meet threads at another. */
    bool are_needed;
};

struct word_use {
    bool is_pointer, is_written, is_deciding, is_tested, has_events;
};

struct slicer {
    struct ssa ssa;
    const struct launch_values *launch; /* NULL for all. */
    const struct base *bases;
    struct need *needs;
    bool *block_is_needed;
    number_list pending_values, pending_blocks;
    VECTOR(struct exchanges) exchanges;
    bool *is_mixed;
    number_list stores;
    int64_t end_of_needed[MEMORY_ARGUMENTS + 1]; /* The stores that start before it are needed. */
    bool has_loose_address;                      /* Of a global access without a pointer. */

    struct site_dependence *sites;
    struct word_use *words;
    uint8_t *deciding_bits;
    struct dependence result;
};

static void need(struct slicer *slicer, uint32_t value, struct need more) {
    struct need *known = &slicer->needs[value];
    more.bits &= low_bits(operation_of(&slicer->ssa, value)->bits);
    if (!(more.bits & ~known->bits) && more.nullness <= known->nullness && more.move <= known->move)
        return;
    if (!known->is_pending)
        APPEND(slicer->ssa.budget.arena, slicer->pending_values, value);
    *known = (struct need){known->bits | more.bits, known->nullness || more.nullness,
                           known->move || more.move, true};
}

static void need_bits(struct slicer *slicer, uint32_t value, uint64_t bits) {
    need(slicer, value, (struct need){bits});
}

static void need_sources(struct slicer *slicer, const struct operation *operation, uint64_t bits) {
    for (size_t i = 0; i < MOST_SOURCES; i++)
        need_bits(slicer, operation->sources[i], bits);
}

static void need_block(struct slicer *slicer, uint32_t block) {
    if (!slicer->block_is_needed[block])
        APPEND(slicer->ssa.budget.arena, slicer->pending_blocks, block);
    slicer->block_is_needed[block] = true;
}

static void need_to_run_alike(struct slicer *slicer, const struct value *value) {
    need_block(slicer, value->block);
    need_bits(slicer, value->operation.guard, ALL_BITS);
}

/* As `pointer` in struct rt_site. */
static uint32_t pointer_of(const struct slicer *slicer, uint32_t value) {
    return slicer->bases[value].memory == MEMORY_GLOBAL ? slicer->bases[value].origin : 0;
}

/* Only an access that names its memory shows that such a base is a global address. */
static bool lacks_base(const struct slicer *slicer, const struct operation *access) {
    return access->memory == MEMORY_GENERIC && slicer->bases[access->sources[0]].may_be_offset;
}

/* MEMORY_GENERIC stands for any. */
static enum memory_kind memory_of(const struct slicer *slicer, const struct operation *access) {
    enum memory_kind of_base =
        lacks_base(slicer, access) ? MEMORY_GENERIC : slicer->bases[access->sources[0]].memory;
    bool is_in_module =
        of_base == MEMORY_VARIABLES || (of_base == MEMORY_CONSTANT && access->kind == OP_LOAD);
    return access->memory == MEMORY_GENERIC || (access->memory == MEMORY_GLOBAL && is_in_module)
               ? of_base
               : access->memory;
}

static bool is_access(const struct operation *operation) {
    return operation->kind == OP_LOAD || operation->kind == OP_STORE;
}

static bool may_be_global(const struct slicer *slicer, const struct operation *access) {
    enum memory_kind memory = memory_of(slicer, access);
    return memory <= MEMORY_GLOBAL || memory == MEMORY_VARIABLES;
}

static uint32_t pointer_of_access(const struct slicer *slicer, const struct operation *access) {
    return access->site && may_be_global(slicer, access) ? slicer->sites[access->site - 1].pointer
                                                         : 0;
}

/* The generic addresses of constants and arguments look global to a patch. */
static bool may_look_global(const struct slicer *slicer, const struct operation *access) {
    enum memory_kind memory = memory_of(slicer, access);
    return may_be_global(slicer, access) ||
           (access->memory == MEMORY_GENERIC && memory != MEMORY_SHARED && memory != MEMORY_LOCAL);
}

/* A site has a pointer if all its accesses to global memory have that one. */
static void find_pointers(struct slicer *slicer) {
    FOR_EACH (value, slicer->ssa.values) {
        const struct operation *access = &value->operation;
        if (!is_access(access) || !access->site || !may_look_global(slicer, access))
            continue;
        uint32_t pointer = lacks_base(slicer, access) ? 0 : pointer_of(slicer, access->sources[0]);
        struct site_dependence *site = &slicer->sites[access->site - 1];
        site->pointer = !site->may_be_global || site->pointer == pointer ? pointer : 0;
        site->may_be_global = true;
    }
}

static void take_access(struct slicer *slicer, const struct value *value) {
    const struct operation *access = &value->operation;
    uint32_t pointer = pointer_of_access(slicer, access);
    bool writes = access->kind == OP_STORE && may_be_global(slicer, access);
    if (pointer) {
        slicer->words[pointer / WORD_BYTES].is_pointer = true;
        slicer->words[pointer / WORD_BYTES].is_written |= writes;
        slicer->words[pointer / WORD_BYTES].has_events |= !access->is_through_map;
    } else if (writes && memory_of(slicer, access) == MEMORY_VARIABLES) {
        slicer->result.writes_variables = true;
    } else if (writes) {
        slicer->result.are_writes_known = false;
    }
    slicer->has_loose_address |= !pointer && access->sources[0] && may_be_global(slicer, access);
    /* With other arguments, a generic access might go to global memory. */
    if ((slicer->launch ? access->memory : memory_of(slicer, access)) > MEMORY_VARIABLES)
        return;
    need_to_run_alike(slicer, value);
    need(slicer, access->sources[0], (struct need){pointer ? 0 : ALL_BITS, .move = pointer});
}

static struct exchanges *exchanges_with(struct slicer *slicer, uint64_t number) {
    spend(&slicer->ssa.budget, slicer->exchanges.count);
    FOR_EACH (known, slicer->exchanges)
        if (known->number == number)
            return known;
    APPEND(slicer->ssa.budget.arena, slicer->exchanges, {number});
    return &slicer->exchanges.items[slicer->exchanges.count - 1];
}

/* Threads meet at one instruction while each runs the same ones in turn, once, with one mask. */
static void find_mixed_exchanges(struct slicer *slicer, struct exchanges *exchanges) {
    const struct ssa *ssa = &slicer->ssa;
    number_list *all = &exchanges->mixed;
    const struct dominance *last =
        &ssa->dominance[ssa->values.items[all->items[all->count - 1]].block];
    for (; all->count; all->items++, all->count--) {
        const struct value *first = &ssa->values.items[*all->items];
        if (first->operation.guard || ssa->graph->nodes[first->block].may_repeat ||
            operation_of(ssa, first->operation.sources[0])->kind != OP_CONSTANT ||
            !dominates(&ssa->dominance[first->block], last))
            break;
    }
    FOR_EACH (exchange, *all)
        slicer->is_mixed[*exchange] = true;
}

static void take_events(struct slicer *slicer) {
    for (uint32_t index = 1; index < slicer->ssa.values.count; index++) {
        const struct value *value = &slicer->ssa.values.items[index];
        if (is_access(&value->operation)) {
            take_access(slicer, value);
            if (value->operation.kind == OP_STORE)
                APPEND(slicer->ssa.budget.arena, slicer->stores, index);
        } else if (value->operation.kind == OP_EVENT) {
            need_to_run_alike(slicer, value);
            need_sources(slicer, &value->operation, ALL_BITS);
        } else if (value->operation.kind == OP_EXCHANGE) {
            struct exchanges *exchanges = exchanges_with(slicer, value->operation.number);
            APPEND(slicer->ssa.budget.arena, exchanges->mixed, index);
        }
    }
    FOR_EACH (exchanges, slicer->exchanges)
        find_mixed_exchanges(slicer, exchanges);
}

static void pass_exchange(struct slicer *slicer, uint32_t index) {
    const struct operation *operation = operation_of(&slicer->ssa, index);
    struct exchanges *exchanges = exchanges_with(slicer, operation->number);
    need_sources(slicer, operation, ALL_BITS);
    if (!slicer->is_mixed[index] || exchanges->are_needed)
        return;
    exchanges->are_needed = true;
    FOR_EACH (other, exchanges->mixed)
        need_sources(slicer, operation_of(&slicer->ssa, *other), ALL_BITS);
}

/* A scalar has a fixed address, both in the load and in some store. Stores that start beyond it,
 * and tensor copies, are trusted to miss it. INT64_MAX for any other load. */
static int64_t end_of_scalar(struct slicer *slicer, const struct operation *load) {
    struct ssa *ssa = &slicer->ssa;
    struct shared_offset scalar = shared_offset_of(ssa, load);
    bool may_be_scalar =
        ssa->program->trust && scalar.is_fixed && scalar.constant >= 0 && load->bytes;
    for (size_t i = 0; may_be_scalar && i < slicer->stores.count; i++) {
        struct shared_offset stored =
            shared_offset_of(ssa, operation_of(ssa, slicer->stores.items[i]));
        if (stored.is_fixed && stored.constant == scalar.constant)
            return scalar.constant + load->bytes;
    }
    return INT64_MAX;
}

/* Those that may have stored what the load reads. */
static void need_stores(struct slicer *slicer, const struct operation *load) {
    enum memory_kind memory = memory_of(slicer, load);
    int64_t end = slicer->end_of_needed[memory] < INT64_MAX ? end_of_scalar(slicer, load) : 0;
    if (end <= slicer->end_of_needed[memory])
        return;
    slicer->end_of_needed[memory] = end;
    FOR_EACH (index, slicer->stores) {
        const struct value *value = &slicer->ssa.values.items[*index];
        const struct operation *store = &value->operation;
        if ((memory_of(slicer, store) != memory && memory_of(slicer, store) != MEMORY_GENERIC) ||
            (end < INT64_MAX &&
             (store->is_through_map || shared_offset_of(&slicer->ssa, store).constant >= end)))
            continue;
        slicer->result.is_repeatable &= store->sources[1] != 0;
        need_to_run_alike(slicer, value);
        need_sources(slicer, store, ALL_BITS);
    }
}

static uint64_t word_of_launch(const struct slicer *slicer, size_t word) {
    uint64_t value = 0;
    if (slicer->launch && word < slicer->launch->argument_bytes / WORD_BYTES)
        memcpy(&value, slicer->launch->arguments + word * WORD_BYTES, sizeof value);
    return value;
}

/* Arguments also hold pointers that the launch does not use. They lie near those that it does, and
 * so high that two numbers side by side hardly look like one. */
static bool holds_pointer(const struct slicer *slicer, size_t word) {
    enum {
        LOWEST_BIT = 46,
        NEAR_BITS = 38
    };
    size_t words = slicer->ssa.program->argument_bytes / WORD_BYTES;
    uint64_t value = word_of_launch(slicer, word);
    for (size_t i = 0; value >> LOWEST_BIT && i < words; i++) {
        uint64_t used = word_of_launch(slicer, i);
        if (slicer->words[i].is_pointer &&
            !((value > used ? value - used : used - value) >> NEAR_BITS))
            return true;
    }
    return word < words && slicer->words[word].is_pointer;
}

static void need_loaded_arguments(struct slicer *slicer, const struct operation *load) {
    const struct ssa *ssa = &slicer->ssa;
    struct base base = slicer->bases[load->sources[0]];
    uint64_t start = load->number;
    uint64_t bytes = load->bytes;
    if (!bytes || !is_fixed_argument(ssa, load->sources[0], &start)) {
        bool has_range = base.memory == MEMORY_ARGUMENTS && base.origin;
        start = has_range ? operation_of(ssa, base.origin)->number : 0;
        bytes = has_range ? operation_of(ssa, base.origin)->bytes : ssa->program->argument_bytes;
    }
    /* A dense routine reads no pointer in pieces, unless as the two halves of a loose address. */
    bool spares_pointers = ssa->program->trust && load->bytes &&
                           load->bytes < (slicer->has_loose_address ? HALF_BITS / 8 : WORD_BYTES);
    for (uint64_t at = start; at - start < bytes && at < ssa->program->argument_bytes; at++)
        if (slicer->deciding_bits[at] != UINT8_MAX &&
            !(spares_pointers && holds_pointer(slicer, at / WORD_BYTES)))
            slicer->deciding_bits[at] = UINT8_MAX;
    spend(&slicer->ssa.budget, bytes / 64);
}

static void pass_load(struct slicer *slicer, const struct value *value) {
    const struct operation *load = &value->operation;
    enum memory_kind memory = memory_of(slicer, load);
    uint32_t pointer = pointer_of_access(slicer, load);
    if (pointer)
        slicer->words[pointer / WORD_BYTES].is_deciding = true;
    else
        need_bits(slicer, load->sources[0], ALL_BITS);
    if (load->site && may_be_global(slicer, load))
        slicer->sites[load->site - 1].is_deciding = true;
    if (memory == MEMORY_SHARED || memory == MEMORY_LOCAL) {
        need_to_run_alike(slicer, value);
        need_stores(slicer, load);
    } else if (memory == MEMORY_ARGUMENTS) {
        need_loaded_arguments(slicer, load);
    } else if (memory == MEMORY_VARIABLES || memory == MEMORY_CONSTANT) {
        slicer->result.has_deciding_variables = true;
    } else {
        slicer->result.is_repeatable &= pointer != 0;
    }
}

/* It has the value of the last assignment before it, so those must run alike. Its predecessors need
 * not: several of them may pass on one assignment. */
static void need_choice(struct slicer *slicer, const struct value *phi) {
    bool has_choice = phi->is_pruned;
    FOR_EACH_INPUT (input, &slicer->ssa, phi)
        has_choice |= input->value != phi->inputs->value;
    if (has_choice)
        need_block(slicer, phi->block);
    FOR_EACH_INPUT (input, &slicer->ssa, phi)
        if (has_choice)
            need_block(slicer, input->block);
}

static void pass_phi(struct slicer *slicer, const struct value *phi, struct need needed) {
    const uint32_t *halves = phi->operation.sources;
    spend(&slicer->ssa.budget, slicer->ssa.blocks.items[phi->block].input_count);
    for (size_t half = 0; half < 2; half++)
        need_choice(slicer, halves[half] ? &slicer->ssa.values.items[halves[half]] : phi);
    FOR_EACH_INPUT (input, &slicer->ssa, phi)
        need(slicer, input->value, needed);
}

static void pass_argument(struct slicer *slicer, const struct operation *argument,
                          struct need needed) {
    if (needed.nullness && argument->bits == 64 && argument->number % WORD_BYTES == 0)
        slicer->words[argument->number / WORD_BYTES].is_tested = true;
    else if (needed.nullness)
        needed.bits = low_bits(argument->bits);
    for (uint64_t at = argument->number; needed.bits; at++, needed.bits >>= 8)
        slicer->deciding_bits[at] |= (uint8_t)needed.bits;
}

/* Two addresses with one base keep their distance. */
static bool pass_distance(struct slicer *slicer, const struct operation *operation) {
    uint32_t pointer = pointer_of(slicer, operation->sources[0]);
    if (!pointer || pointer != pointer_of(slicer, operation->sources[1]))
        return false;
    for (size_t side = 0; side < 2; side++)
        need(slicer, operation->sources[side], (struct need){.move = true});
    return true;
}

/* The bytes beside a small argument are often padding, which a permutation leaves behind. */
static void pass_function(struct slicer *slicer, const struct operation *operation, uint64_t bits) {
    if (operation->function != FUNCTION_PERMUTE) {
        need_sources(slicer, operation, operation->function == FUNCTION_LOGIC ? bits : ALL_BITS);
        return;
    }
    for (unsigned byte = 0; byte < 4; byte++) {
        uint64_t picked = operation->number >> 4 * byte & 7;
        if (bits >> 8 * byte & UINT8_MAX)
            need_bits(slicer, operation->sources[picked / 4],
                      (uint64_t)UINT8_MAX << 8 * (picked % 4));
    }
}

static void pass_bits(struct slicer *slicer, uint32_t index, uint64_t bits) {
    const struct value *value = &slicer->ssa.values.items[index];
    const struct operation *operation = &value->operation;
    const uint32_t *sources = operation->sources;
    uint64_t constant = 0;
    uint32_t other = beside_constant(&slicer->ssa, operation, &constant);
    switch (operation->kind) {
    case OP_SUBTRACT:
        if (!pass_distance(slicer, operation))
            need_sources(slicer, operation, and_lower_bits(bits));
        break;
    case OP_ADD:
    case OP_MULTIPLY:
        need_sources(slicer, operation, and_lower_bits(bits));
        break;
    case OP_CARRY:
        need_sources(slicer, operation, low_bits(HALF_BITS));
        break;
    case OP_PAIR:
        need_bits(slicer, sources[0], bits & low_bits(HALF_BITS));
        need_bits(slicer, sources[1], bits >> HALF_BITS);
        break;
    case OP_SHIFT_RIGHT:
        need_sources(slicer, operation, operation->number < 64 ? bits << operation->number : 0);
        break;
    case OP_SHIFT_LEFT:
        need_sources(slicer, operation, operation->number < 64 ? bits >> operation->number : 0);
        break;
    case OP_AND:
    case OP_OR:
        constant = operation->kind == OP_AND ? constant : ~constant;
        need_sources(slicer, operation, other ? bits & constant : bits);
        break;
    case OP_EQUAL:
        if (other && !constant)
            need(slicer, other, (struct need){.nullness = true});
        else if (!pass_distance(slicer, operation))
            need_sources(slicer, operation, ALL_BITS);
        break;
    case OP_COMPUTE:
        pass_function(slicer, operation, bits);
        break;
    case OP_EXCHANGE:
        pass_exchange(slicer, index);
        break;
    case OP_VARYING:
        slicer->result.is_repeatable = false;
        break;
    case OP_LOAD:
        pass_load(slicer, value);
        break;
    default:
        need_sources(slicer, operation, ALL_BITS);
    }
}

/* The source with the same base moves, and the other stays. */
static void pass_move(struct slicer *slicer, uint32_t index) {
    const struct operation *operation = operation_of(&slicer->ssa, index);
    const uint32_t *sources = operation->sources;
    size_t side = pointer_of(slicer, sources[0]) != pointer_of(slicer, index);
    uint32_t moved = sources[side];
    bool aligns = operation->kind == OP_AND || operation->kind == OP_OR;
    uint64_t bits = aligns ? aligned_bits(&slicer->ssa, operation, &moved) : 0;
    assert(pointer_of(slicer, moved) == pointer_of(slicer, index));
    need(slicer, moved, (struct need){bits, .move = true});
    need_bits(slicer, sources[!side], ALL_BITS);
}

static void pass_on(struct slicer *slicer, uint32_t index) {
    const struct value *value = &slicer->ssa.values.items[index];
    const struct operation *operation = &value->operation;
    struct need needed = slicer->needs[index];
    bool copies = operation->kind == OP_COPY ||
                  (operation->kind == OP_POINTER && operation->memory <= MEMORY_GLOBAL);
    if (needed.nullness && operation->kind != OP_ARGUMENT &&
        (operation->bits < 64 || !(copies || value->inputs || operation->kind == OP_SELECT)))
        needed = (struct need){low_bits(operation->bits), .move = needed.move};
    uint32_t unchanged = needed.nullness || needed.move
                             ? 0
                             : unchanged_by_choice(&slicer->ssa, operation, needed.bits);
    if (operation->kind == OP_ARGUMENT) {
        pass_argument(slicer, operation, needed);
    } else if (value->inputs) {
        pass_phi(slicer, value, needed);
    } else if (unchanged) {
        need(slicer, unchanged, needed);
    } else if (copies || operation->kind == OP_SELECT) {
        need(slicer, operation->sources[0], needed);
        need(slicer, operation->sources[1], needed);
        need_bits(slicer, operation->sources[2], ALL_BITS);
    } else {
        if (needed.move)
            pass_move(slicer, index);
        if (needed.bits)
            pass_bits(slicer, index, needed.bits);
    }
}

static void pass_all_on(struct slicer *slicer) {
    while (slicer->result.is_repeatable &&
           slicer->pending_values.count + slicer->pending_blocks.count) {
        if (slicer->pending_blocks.count) {
            uint32_t block = slicer->pending_blocks.items[--slicer->pending_blocks.count];
            FOR_EACH (branch, slicer->ssa.control[block].frontier) {
                need_block(slicer, *branch);
                need_bits(slicer, slicer->ssa.blocks.items[*branch].condition, ALL_BITS);
            }
        } else {
            uint32_t value = slicer->pending_values.items[--slicer->pending_values.count];
            slicer->needs[value].is_pending = false;
            pass_on(slicer, value);
        }
    }
}

/* A launch that may change what decides its own events is not known to have run as another. */
static bool may_write_deciding_memory(const struct slicer *slicer, size_t words) {
    const struct dependence *result = &slicer->result;
    bool may_write =
        result->has_deciding_variables && (result->writes_variables || !result->are_writes_known);
    for (const struct word_use *word = slicer->words; word < slicer->words + words; word++)
        may_write |= word->is_deciding && (word->is_written || !result->are_writes_known);
    return may_write;
}

static void collect_result(struct slicer *slicer, size_t words) {
    struct dependence *result = &slicer->result;
    result->is_repeatable &= !may_write_deciding_memory(slicer, words);
    result->has_deciding_variables &= result->is_repeatable;
    for (uint32_t i = 0; i < slicer->ssa.program->sites; i++)
        slicer->sites[i].is_deciding &= result->is_repeatable;
    bool has_room = true;
    for (uint32_t i = 0; i < words; i++) {
        const struct word_use *word = &slicer->words[i];
        struct pointer_parameter pointer = {i * WORD_BYTES, word->is_written,
                                            word->is_deciding && result->is_repeatable,
                                            !word->has_events};
        if (word->is_pointer)
            has_room &= TRY_PUSH(result->pointers, pointer);
        else if (word->is_tested)
            memset(slicer->deciding_bits + pointer.offset, UINT8_MAX, WORD_BYTES);
    }
    size_t count = result->is_repeatable ? slicer->ssa.program->argument_bytes : 0;
    while (count && !slicer->deciding_bits[count - 1])
        count--;
    for (size_t i = 0; i < count; i++)
        has_room &= TRY_PUSH(result->deciding_bits, slicer->deciding_bits[i]);
    if (!has_room)
        refuse(slicer->ssa.budget.arena, "memory ran out");
}

static void slice(struct slicer *slicer) {
    struct ssa *ssa = &slicer->ssa;
    struct arena *arena = ssa->budget.arena;
    find_ssa_blocks(ssa);
    find_ssa_values(ssa);
    if (slicer->launch)
        prune_for_launch(ssa, slicer->launch);
    if (ssa->program->trust)
        apply_trust(ssa);
    join_pairs(ssa);
    slicer->bases = find_bases(ssa);
    size_t words = ssa->program->argument_bytes / WORD_BYTES;
    slicer->needs = arena_take(arena, ssa->values.count, sizeof *slicer->needs);
    slicer->needs[0] = (struct need){ALL_BITS, true, true};
    slicer->is_mixed = arena_take(arena, ssa->values.count, sizeof(bool));
    slicer->block_is_needed = arena_take(arena, ssa->blocks.count, sizeof(bool));
    slicer->words = arena_take(arena, words, sizeof *slicer->words);
    slicer->deciding_bits = arena_take(arena, ssa->program->argument_bytes, 1);
    slicer->result = (struct dependence){
        .is_repeatable = true, .are_writes_known = true, .is_trusted = ssa->program->trust};
    find_pointers(slicer);
    take_events(slicer);
    pass_all_on(slicer);
    collect_result(slicer, words);
}

static bool try_to_slice(struct slicer *slicer) {
    if (setjmp(slicer->ssa.budget.arena->escape->target)) /* NOLINT(cert-err52-cpp) */
        return false;
    slice(slicer);
    return true;
}

static void clear_sites(const struct program *program, struct site_dependence *sites) {
    for (uint32_t i = 0; i < program->sites; i++)
        sites[i] = (struct site_dependence){0};
}

struct dependence find_dependence(const struct program *program, struct site_dependence *sites) {
    return find_launch_dependence(program, NULL, sites);
}

struct dependence find_launch_dependence(const struct program *program,
                                         const struct launch_values *launch,
                                         struct site_dependence *sites) {
    enum {
        STEPS_PER_OPERATION = 256,
        MOST_STEPS = 1 << 26
    };
    struct escape escape;
    struct arena arena = {&escape};
    size_t steps = (program->operations.count + 64) * STEPS_PER_OPERATION;
    struct slicer slicer = {
        {{&arena, steps < MOST_STEPS ? steps : MOST_STEPS}, program}, launch, .sites = sites};
    clear_sites(program, sites);
    if (program->has_failed || !try_to_slice(&slicer)) {
        dependence_release(&slicer.result);
        slicer.result = (struct dependence){0};
        clear_sites(program, sites);
    }
    map_release(&slicer.ssa.constants);
    map_release(&slicer.ssa.arguments);
    map_release(&slicer.ssa.pairs);
    arena_release(&arena);
    return slicer.result;
}
