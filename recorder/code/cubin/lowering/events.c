/* Lowers accesses, and all else by which threads act on each other. */
#include "recorder/code/cubin/lowering/lowering.h"

#include "support/message.h"

#define SHUFFLE_MODE 58, 2 /* In the first word */

enum {
    OPCODE_SHFL = 0x189,
    OPCODE_BAR = 0x11d,
    NO_MASK_REGISTER = -1,
};

static enum memory_kind memory_of(const struct address *address) {
    static const uint8_t kinds[] = {[RT_SPACE_SHARED] = MEMORY_SHARED,
                                    [RT_SPACE_GLOBAL] = MEMORY_GLOBAL,
                                    [RT_SPACE_GENERIC] = MEMORY_GENERIC,
                                    [RT_SPACE_LOCAL] = MEMORY_LOCAL};
    return kinds[address->space];
}

static struct operation access_at(struct lowering *lowering, enum operation_kind kind,
                                  const struct address *address) {
    enum memory_kind memory = memory_of(address);
    uint32_t sum = read_whole(lowering, &address->base);
    if (address->shift)
        sum = emit_value(lowering, (struct operation){OP_SHIFT_LEFT, WORD_BITS, .sources = {sum},
                                                      .number = address->shift});
    if (address->uniform.kind == OPERAND_REGISTER)
        sum = emit_pair(lowering, OP_ADD, memory <= MEMORY_GLOBAL ? 2 * WORD_BITS : WORD_BITS, sum,
                        read_whole(lowering, &address->uniform));
    return (struct operation){kind,
                              .memory = memory,
                              .sources = {sum},
                              .site = lowering->site,
                              .bytes = lowering->effects.bytes,
                              .number = (uint64_t)(int64_t)address->offset};
}

/* The trace shows the mask that ptxas keeps for tools, even where the code ignores it. */
static uint32_t read_mask(struct lowering *lowering) {
    uint32_t place = lowering->instruction->mask_register;
    if (!place || place == (uint32_t)NO_MASK_REGISTER)
        return 0;
    if (place >> 24 != THREAD_REGISTER_TAG)
        return emit_pair(lowering, OP_VARYING, WORD_BITS, 0, 0);
    return (place & ZERO_REGISTER) == ZERO_REGISTER ? 0 : variable_of(place & ZERO_REGISTER);
}

static void emit_event(struct lowering *lowering, struct operation sources) {
    sources.kind = OP_EVENT;
    emit_effect(lowering, sources);
}

void lower_plain_event(struct lowering *lowering) {
    const struct instruction *instruction = lowering->instruction;
    if (!instruction->operation && !instruction->acquires && !instruction->proxy_spaces &&
        !instruction->waits_for_grid && !instruction->triggers_next_grid &&
        !(instruction->traits & (TRAIT_CALLS_BACK | TRAIT_COMMITS)))
        return;
    struct operation event = computation_of_all(lowering);
    take_source(lowering, &event, read_mask(lowering));
    emit_event(lowering, event);
}

/* The variable of a word of the stack that only spills reach, or 0 for any other access. */
static uint32_t spill_slot(struct lowering *lowering, unsigned word) {
    const struct address *address = &lowering->effects.addresses[0];
    if (!(lowering->instruction->traits & TRAIT_SPILLS) || address->space != RT_SPACE_LOCAL)
        return 0;
    uint64_t slot = (uint64_t)(lowering->frame + address->offset) / sizeof(uint32_t) + word;
    uint32_t variable = map_get(&lowering->spill_slots, slot);
    lowering->program.has_failed |=
        address->base.kind != OPERAND_REGISTER || address->base.number != STACK_POINTER_REGISTER ||
        address->uniform.kind ||
        (!variable &&
         !map_try_put(&lowering->spill_slots, slot, variable = new_variable(&lowering->program)));
    return variable;
}

static void lower_spill(struct lowering *lowering) {
    const struct effects *effects = &lowering->effects;
    bool is_partial = effects->bytes < sizeof(uint32_t);
    struct operation move = {is_partial ? OP_COMPUTE : OP_COPY, WORD_BITS};
    for (unsigned word = 0; word < effects->result.words; word++) {
        move.result = variable_of(effects->result.number + word);
        move.sources[0] = spill_slot(lowering, word);
        emit_effect(lowering, move);
    }
    for (unsigned word = 0; word < effects->sources[1].words; word++) {
        move.result = spill_slot(lowering, word);
        move.sources[0] = read_word(lowering, &effects->sources[1], word);
        move.sources[1] = is_partial ? move.result : 0;
        emit_effect(lowering, move);
    }
}

/* A load whose condition is false reads nothing, and gives zeros. */
static uint32_t emit_load(struct lowering *lowering) {
    const struct operand *condition = &lowering->effects.conditions[0];
    uint32_t value =
        emit_value(lowering, access_at(lowering, OP_LOAD, &lowering->effects.addresses[0]));
    if (condition->kind != OPERAND_REGISTER)
        return value;
    emit_event(lowering, (struct operation){.sources = {read_word(lowering, condition, 0)}});
    return value;
}

/* A strong load looks like one with a cache operator. Where a routine may read a length so, what
 * varies is trusted, and the load must decide as a weak one does. */
static void lower_load(struct lowering *lowering) {
    const struct effects *effects = &lowering->effects;
    uint32_t value = emit_load(lowering);
    if (lowering->instruction->scope != RT_SCOPE_WEAK && lowering->program.trust != TRUST_TIMING)
        set_all_results(lowering, (struct operation){OP_VARYING});
    else if (effects->flags[0].kind || effects->result.words > 2 ||
             effects->bytes != effects->result.words * sizeof(uint32_t))
        set_all_results(lowering, (struct operation){OP_COMPUTE, .sources = {value},
                                                     .function = FUNCTION_FETCH});
    else
        set_results(lowering, value, 0, 0);
}

static void lower_store(struct lowering *lowering) {
    const struct effects *effects = &lowering->effects;
    struct operation store = access_at(lowering, OP_STORE, &effects->addresses[0]);
    if (store.memory != MEMORY_GLOBAL && effects->kind == EFFECT_STORE) {
        struct operation data = {OP_COMPUTE, WORD_BITS};
        take_operand(lowering, &data, &effects->sources[1]);
        store.sources[1] = emit_value(lowering, data);
    }
    emit_effect(lowering, store);
    if (effects->sources[0].kind) {
        struct operation mbarrier = {0};
        take_operand(lowering, &mbarrier, &effects->sources[0]);
        emit_event(lowering, mbarrier);
    }
    /* One lane often does an atomic for its warp. Half an address is no result for the others. */
    const struct operand *base = &effects->addresses[0].base;
    if (effects->result.words == 1 && base->words == 2 && effects->result.number - base->number < 2)
        lowering->guard = 0;
    set_all_results(lowering, (struct operation){OP_VARYING});
}

static void lower_async_copy(struct lowering *lowering) {
    uint32_t value = emit_load(lowering);
    struct operation store = access_at(lowering, OP_STORE, &lowering->effects.addresses[1]);
    store.sources[1] = value;
    emit_effect(lowering, store);
    if (lowering->effects.sources[2].kind)
        emit_event(lowering, computation_of_all(lowering));
}

/* It has no event, and the trace tells its tensor anew for each launch. */
static void lower_tensor_copy(struct lowering *lowering) {
    const struct operand *map = &lowering->effects.sources[0];
    emit_event(lowering, computation_of_all(lowering));
    bool loads = lowering->instruction->tensor_action == RT_TENSOR_LOAD;
    if (loads)
        emit_effect(lowering,
                    (struct operation){OP_STORE, .memory = MEMORY_SHARED, .is_through_map = true});
    struct values maps = values_before(lowering->evaluator, lowering->index, map->number);
    FOR_EACH (place, maps) {
        struct operation tensor = {OP_ARGUMENT, .number = place->number};
        bool is_known = place->in_parameters && place->is_exact;
        emit_effect(lowering,
                    (struct operation){loads ? OP_LOAD : OP_STORE, .memory = MEMORY_GLOBAL,
                                       .sources = {is_known ? emit_value(lowering, tensor) : 0},
                                       .site = lowering->site, .is_through_map = true});
    }
}

/* Threads that are together exchange at one instruction. Which of them are is up to timing. */
static void lower_exchange(struct lowering *lowering) {
    const struct instruction *instruction = lowering->instruction;
    struct operation exchange = computation_of_all(lowering);
    uint64_t opcode = rt_unpack(instruction->words[0], OPCODE);
    exchange.function = FUNCTION_FETCH;
    if (instruction->operation || lowering->is_gathered)
        emit_event(lowering, (struct operation){.sources = {read_mask(lowering)}});
    if ((instruction->traits & TRAIT_LISTS_LANES) && !instruction->mask_register)
        exchange = (struct operation){OP_VARYING};
    else if (lowering->is_gathered)
        exchange = (struct operation){
            OP_EXCHANGE,
            .sources = {emit_pair(lowering, OP_COMPUTE, WORD_BITS, 0, 0),
                        emit_value(lowering, exchange)},
            .number = opcode == OPCODE_SHFL
                          ? opcode + (rt_unpack(instruction->words[0], SHUFFLE_MODE) << OPCODE_BITS)
                          : opcode};
    set_all_results(lowering, exchange);
}

static void lower_barrier(struct lowering *lowering) {
    const struct effects *effects = &lowering->effects;
    struct operation event = {0};
    take_operand(lowering, &event, &effects->sources[0]);
    emit_event(lowering, event);
    if (effects->conditions[0].kind)
        emit_effect(lowering,
                    (struct operation){
                        OP_EXCHANGE, WORD_BITS, .result = REDUCED_AT_BARRIER,
                        .sources = {lowering->zero, read_word(lowering, effects->conditions, 0)},
                        .number = OPCODE_BAR});
}

/* What a test finds is up to timing alone. */
static void lower_mbarrier(struct lowering *lowering) {
    struct operation event = computation_of_all(lowering);
    take_source(lowering, &event,
                access_at(lowering, OP_STORE, &lowering->effects.addresses[0]).sources[0]);
    emit_event(lowering, event);
    set_all_results(lowering, (struct operation){OP_COMPUTE});
}

/* That of a warpgroup reads shared memory through descriptors. No address is made of a product. */
static void lower_matrix_product(struct lowering *lowering) {
    const struct operand *sources = lowering->effects.sources;
    if (lowering->instruction->operation) {
        struct operand descriptors = sources[1];
        struct operation event = {0};
        if (sources[0].kind) {
            descriptors.words /= 2;
            descriptors.number += descriptors.words;
        }
        take_operand(lowering, &event, &descriptors);
        emit_event(lowering, event);
    }
    set_all_results(lowering, (struct operation){OP_VARYING});
}

void lower_event(struct lowering *lowering) {
    switch (lowering->effects.kind) {
    case EFFECT_LOAD:
    case EFFECT_STORE:
    case EFFECT_ATOMIC:
        if (spill_slot(lowering, 0))
            lower_spill(lowering);
        else if (lowering->effects.kind == EFFECT_LOAD)
            lower_load(lowering);
        else
            lower_store(lowering);
        break;
    case EFFECT_COPY:
        lower_async_copy(lowering);
        break;
    case EFFECT_EXCHANGE:
        lower_exchange(lowering);
        break;
    case EFFECT_BARRIER:
        lower_barrier(lowering);
        break;
    case EFFECT_READ_BARRIER:
        set_all_results(lowering, (struct operation){OP_COMPUTE, .sources = {REDUCED_AT_BARRIER}});
        break;
    case EFFECT_MBARRIER:
        lower_mbarrier(lowering);
        break;
    case EFFECT_MULTIPLY:
        lower_matrix_product(lowering);
        break;
    default:
        lower_tensor_copy(lowering);
    }
}
