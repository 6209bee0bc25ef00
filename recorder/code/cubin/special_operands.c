#include "recorder/code/cubin/effect_decoder.h"

#define COPY_SOURCE_OFFSET 32, 12 /* In the first word */
#define COPY_TARGET_OFFSET 44, 20
#define FOURTH_SOURCE 40, 8
#define PRODUCT_COLUMNS 53, 5
#define TENSOR_DIMENSIONS 15, 3 /* In the second */

/* The words of a, b and the accumulator, or zeros for a shape that is not known. */
static void decode_warp_product(struct decoder *decoder) {
    struct effects *effects = &decoder->effects;
    unsigned a = 0;
    unsigned b = 0;
    unsigned sums = 4;
    bool is_sparse = false;
    if (decoder->opcode == 0x03f) {
        unsigned shape = modifier(decoder, 12, 2);
        a = 2U << shape;
        b = shape ? 1U << shape : 2;
        sums = shape ? 8 : 4;
    } else if (decoder->opcode == 0x03c) {
        is_sparse = modifier(decoder, 9, 1);
        unsigned depth = modifier(decoder, 11, 1) + modifier(decoder, 14, 1) * 2; /* 8, 16, 4, 32 */
        b = (const unsigned[]){2, 4, 1, 8}[depth] / (modifier(decoder, 19, 1) ? 1 : 2);
        a = is_sparse ? b : 2 * b;
        sums = modifier(decoder, 12, 1) ? 4 : 2;
    } else if (!modifier(decoder, 19, 2)) { /* Of bytes, and not of nibbles. */
        is_sparse = modifier(decoder, 8, 1);
        unsigned shape = modifier(decoder, 11, 1) + modifier(decoder, 21, 2) * 2;
        b = (const unsigned[]){1, 0, 0, 0, 1, 2, 4, 0}[shape];
        a = is_sparse || !shape ? b : 2 * b;
        sums = shape ? 4 : 2;
    }
    effects->sources[0].words = (uint8_t)a;
    effects->sources[1].words = (uint8_t)b;
    effects->sources[2].words = effects->result.words = (uint8_t)sums;
    if (is_sparse)
        effects->sources[3] = thread_register(rt_unpack(decoder->words[0], FOURTH_SOURCE), 1);
    if (!a || !b || decoder->form != FORM_OF_REGISTERS)
        effects->kind = EFFECT_UNKNOWN;
}

/* 0 if it is not known. A thread holds a 128th of 64 rows. */
static unsigned words_of_group_product(const struct decoder *decoder) {
    unsigned shape = (unsigned)rt_unpack(decoder->words[0], 53, 7);
    if (decoder->opcode == 0x1f1)
        return shape == 0x0f ? 32 : shape == 0x1b ? 64 : shape == 0x33 ? 128 : 0;
    unsigned columns = ((unsigned)rt_unpack(decoder->words[0], PRODUCT_COLUMNS) + 1) * 8;
    return columns / (modifier(decoder, 11, 1) ? 2 : 4);
}

/* b has the descriptors of both matrices. The first is unused if there is an a. */
static void decode_group_product(struct decoder *decoder) {
    struct effects *effects = &decoder->effects;
    uint64_t word = decoder->words[0];
    unsigned words = words_of_group_product(decoder);
    effects->result.words = (uint8_t)words;
    effects->sources[2] = thread_register(modifier(decoder, THIRD_SOURCE), words);
    if (decoder->form == 6) {
        effects->sources[0] = thread_register(rt_unpack(word, FIRST_SOURCE), 4);
        effects->sources[1] = uniform_register(rt_unpack(word, SECOND_SOURCE), 4);
    } else {
        effects->sources[1] = uniform_register(rt_unpack(word, FIRST_SOURCE), 4);
    }
    if (!words || modifier(decoder, 9, 1))
        effects->kind = EFFECT_UNKNOWN;
}

static void decode_async_copy(struct decoder *decoder) {
    struct effects *effects = &decoder->effects;
    uint64_t word = decoder->words[0];
    bool adds_to_source = decoder->form == 7;
    effects->addresses[0] = (struct address){
        thread_register(rt_unpack(word, FIRST_SOURCE), modifier(decoder, 6, 1) ? 2 : 1),
        .offset = (int32_t)rt_unpack_signed(word, COPY_SOURCE_OFFSET), .space = RT_SPACE_GLOBAL};
    effects->addresses[1] = (struct address){
        thread_register(rt_unpack(word, RESULT), 1),
        .offset = (int32_t)rt_unpack_signed(word, COPY_TARGET_OFFSET), .space = RT_SPACE_SHARED};
    decode_addend(decoder, &effects->addresses[!adds_to_source], adds_to_source ? 2 : 1,
                  adds_to_source && modifier(decoder, 12, 1));
    effects->bytes = bytes_of_access(decoder->instruction);
}

static void decode_policy(struct decoder *decoder) {
    if (modifier(decoder, 12, 1))
        decoder->effects.policy = uniform_register(rt_unpack(decoder->words[0], FOURTH_SOURCE), 2);
}

/* c is its size. An mbarrier's address follows a target in shared memory, and becomes part of b. */
static void decode_bulk_copy(struct decoder *decoder) {
    struct effects *effects = &decoder->effects;
    for (unsigned side = 0; side < 2; side++) {
        bool is_shared = modifier(decoder, 10 - side, 1);
        effects->addresses[side] = (struct address){
            uniform_register(rt_unpack(decoder->words[0], 24 + 8 * side, 8), is_shared ? 1 : 2),
            .space = is_shared ? RT_SPACE_SHARED : RT_SPACE_GLOBAL};
    }
    if (effects->addresses[1].space == RT_SPACE_SHARED)
        effects->sources[1] = uniform_register(rt_unpack(decoder->words[0], SECOND_SOURCE), 2);
    decode_policy(decoder);
}

/* b has the address in shared memory, for a load that of an mbarrier, and the coordinates. */
static void decode_tensor_copy(struct decoder *decoder) {
    struct effects *effects = &decoder->effects;
    unsigned action = decoder->instruction->tensor_action; /* A prefetch has none. */
    unsigned addresses = action == RT_TENSOR_LOAD ? 2 : action != 0;
    effects->sources[1] = uniform_register(rt_unpack(decoder->words[0], SECOND_SOURCE),
                                           addresses + modifier(decoder, TENSOR_DIMENSIONS) + 1);
    if (addresses != 1 && decoder->form == FORM_OF_REGISTERS)
        effects->sources[2] = uniform_register(modifier(decoder, THIRD_SOURCE), 1);
    decode_policy(decoder);
}

static void complete_access(struct decoder *decoder) {
    struct effects *effects = &decoder->effects;
    uint64_t word = decoder->words[0];
    switch (decoder->opcode) {
    case 0x03b: /* LDSM */
    case 0x044: /* STSM */
        set_size(effects, 4U << modifier(decoder, 8, 2));
        effects->bytes = 16;
        break;
    case 0x180: /* LD */
    case 0x181: /* LDG */
        effects->conditions[0] = predicate(modifier(decoder, 0, 4) ^ GUARD_ALWAYS, false);
        break;
    case 0x185: /* ST */
        if (decoder->form == FORM_OF_REGISTERS)
            effects->sources[1] =
                thread_register(modifier(decoder, THIRD_SOURCE), effects->sources[1].words);
        break;
    case 0x18c: /* ATOMS */
        if (decoder->form == 7)
            effects->sources[1] = (struct operand){0};
        break;
    case 0x1a7: /* SYNCS */
        if (decoder->form == 2)
            decode_letter(decoder, 'p');
        else
            decode_letter(decoder, 'D');
        break;
    case 0x1b2: /* SYNCS.EXCH */
        effects->sources[1] = uniform_register(rt_unpack(word, SECOND_SOURCE), 2);
        effects->addresses[0] = plain_address(decoder, 1);
        effects->addresses[0].base = uniform_register(rt_unpack(word, FIRST_SOURCE), 1);
        effects->addresses[0].space = RT_SPACE_SHARED;
        break;
    case 0x1b1: /* SYNCS.CCTL, of which the other form has a result. */
        require(decoder, decoder->form == 4);
        break;
    case 0x1bd: /* STAS and REDAS, whose mbarrier's address follows the data's. */
    case 0x1be:
        effects->addresses[0] = plain_address(decoder, 1);
        effects->sources[0] = thread_register(rt_unpack(word, FIRST_SOURCE), 2);
        if (uniform_register(modifier(decoder, THIRD_SOURCE), 1).kind == OPERAND_REGISTER ||
            !modifier(decoder, decoder->opcode == 0x1bd ? 26 : 8, 1))
            effects->kind = EFFECT_UNKNOWN;
        break;
    default: /* A compare-and-swap. */
        effects->sources[2] =
            thread_register(modifier(decoder, THIRD_SOURCE), effects->sources[1].words);
        break;
    }
    /* Without a uniform register, a generic access has a longer offset. */
    if ((decoder->opcode == 0x180 || decoder->opcode == 0x185) &&
        !modifier(decoder, HAS_UNIFORM_OPERAND))
        effects->addresses[0].offset = (int32_t)rt_unpack_signed(word, IMMEDIATE);
}

/* Its number and its count of threads may each be in a register. */
static void decode_barrier(struct decoder *decoder) {
    enum {
        REDUCES = 2,
        SCANS = 3
    };
    struct effects *effects = &decoder->effects;
    if (decoder->form != 5)
        effects->sources[0] = thread_register(rt_unpack(decoder->words[0], SECOND_SOURCE), 1);
    if (modifier(decoder, 13, 2) == REDUCES)
        decode_letter(decoder, 'x');
    if (modifier(decoder, 13, 2) == SCANS)
        effects->kind = EFFECT_UNKNOWN;
}

static void complete_control(struct decoder *decoder) {
    struct effects *effects = &decoder->effects;
    uint64_t word = decoder->words[0];
    bool has_uniform = modifier(decoder, HAS_UNIFORM_OPERAND);
    switch (decoder->opcode) {
    case 0x147: /* BRA, which may ask whether the lanes of a mask are together. */
    case 0x158: /* BRXU */
        if (has_uniform)
            effects->sources[0] =
                uniform_register(rt_unpack(word, FIRST_SOURCE), decoder->opcode == 0x158 ? 2 : 1);
        break;
    case 0x15c: /* Of BPT, only a trap. */
        require(decoder, modifier(decoder, 20, 3) == 3);
        break;
    case 0x150: /* RET */
        require(decoder, !has_uniform);
        break;
    default: /* A call through a pointer. */
        if (decoder->form == FORM_OF_REGISTERS)
            decode_letter(decoder, 'A');
        if (has_uniform || (decoder->form != FORM_OF_REGISTERS && decoder->form != 4))
            effects->kind = EFFECT_UNKNOWN;
        break;
    }
}

static uint8_t words_if_wide(bool is_wide) {
    return is_wide ? 2 : 1;
}

/* ptxas also moves a number by adding it to a product of zeros. */
static void decode_half_product(struct decoder *decoder) {
    struct effects *effects = &decoder->effects;
    struct operand *sources = effects->sources;
    if (modifier(decoder, 15, 1))
        decode_letter(decoder, 'x');
    if (is_number(&sources[0], 0) && is_number(&sources[1], 0) &&
        sources[2].kind == OPERAND_NUMBER && !modifier(decoder, 9, 18)) {
        sources[1] = sources[2];
        sources[0] = sources[2] = (struct operand){0};
        effects->kind = EFFECT_MOVE;
    }
}

static void complete_arithmetic(struct decoder *decoder) {
    struct effects *effects = &decoder->effects;
    switch (decoder->opcode) {
    case 0x002: /* MOV, which can leave out lanes. */
        require(decoder, modifier(decoder, 8, 4) == 0xf);
        break;
    case 0x005: /* CS2R */
        effects->result.words = words_if_wide(modifier(decoder, 16, 1));
        break;
    case 0x011: /* LEA has a c only for the high half, and then unless it extends the sign of a. */
    case 0x091:
        if (!modifier(decoder, 16, 1) || modifier(decoder, 9, 1))
            effects->sources[2] = (struct operand){0};
        break;
    case 0x01c: /* PLOP3 */
    case 0x01d:
        effects->conditions[2] = predicate(modifier(decoder, 4, 4), modifier(decoder, 3, 1));
        break;
    case 0x02f: /* ELECT */
        effects->result = uniform_register(rt_unpack(decoder->words[0], RESULT), 1);
        if (decoder->form != 4)
            effects->sources[0] = uniform_register(rt_unpack(decoder->words[0], SECOND_SOURCE), 1);
        break;
    case 0x031: /* HFMA2 */
    case 0x035:
        decode_half_product(decoder);
        break;
    case 0x036: /* VIADD, whose opcode is that of a matrix product before Hopper. */
        effects->kind = modifier(decoder, 9, 18) ? EFFECT_COMPUTE : EFFECT_ADD;
        require(decoder, decoder->architecture >= HOPPER);
        break;
    case 0x040: /* HMNMX2 */
        require(decoder, !modifier(decoder, 14, 1));
        break;
    default: /* A conversion. */
        effects->result.words = words_if_wide(modifier(decoder, 11, 2) == 3);
        effects->sources[1].words = words_if_wide(modifier(decoder, 20, 2) == 3);
        break;
    }
}

static void complete_others(struct decoder *decoder) {
    struct effects *effects = &decoder->effects;
    switch (decoder->opcode) {
    case 0x0ca: /* R2UR */
    case 0x1c2:
        effects->flags[0] = predicate(modifier(decoder, 17, 3), false);
        effects->kind = modifier(decoder, 20, 1) ? EFFECT_COMPUTE : EFFECT_MOVE;
        break;
    case 0x11c: /* B2R */
        require(decoder, modifier(decoder, 14, 2) == 1);
        break;
    case 0x148: /* WARPSYNC */
        if (decoder->architecture < HOPPER || decoder->form == FORM_OF_REGISTERS)
            decode_letter(decoder, decoder->architecture < HOPPER ? 'm' : 'a');
        break;
    case 0x189: /* SHFL, whose b and c never swap. */
        if (decoder->form <= 2)
            decode_letter(decoder, 't');
        if (decoder->form == FORM_OF_REGISTERS || decoder->form == 4)
            effects->sources[2] = thread_register(modifier(decoder, THIRD_SOURCE), 1);
        break;
    case 0x18f: /* CCTL */
    case 0x1aa: /* QSPC */
        effects->sources[0].words = words_if_wide(modifier(decoder, HAS_LONG_ADDRESS));
        require(decoder, !modifier(decoder, HAS_UNIFORM_OPERAND));
        break;
    case 0x1a1: /* MATCH */
        effects->sources[0].words = words_if_wide(modifier(decoder, 9, 1));
        if (modifier(decoder, 15, 1))
            effects->flags[0] = (struct operand){0};
        break;
    case 0x1b8: /* UTMAPF */
        decode_tensor_copy(decoder);
        break;
    case 0x1bc: /* UBLKPF */
        decode_policy(decoder);
        break;
    default:
        complete_arithmetic(decoder);
        break;
    }
}

static void decode_packing(struct decoder *decoder) {
    struct effects *effects = &decoder->effects;
    effects->first_predicate = decoder->has_uniform_sources ? UNIFORM_PREDICATES : PREDICATES;
    effects->predicate_mask = effects->sources[1].number & UINT8_MAX;
    if (effects->sources[1].kind != OPERAND_NUMBER)
        effects->kind = EFFECT_UNKNOWN;
}

void decode_special_operands(struct decoder *decoder) {
    enum effect kind = decoder->effects.kind;
    if (kind == EFFECT_MULTIPLY)
        decoder->effects.conditions[0] = predicate(modifier(decoder, 23, 4) ^ GUARD_ALWAYS, true);
    if (kind == EFFECT_MULTIPLY && (decoder->instruction->flags & RT_SITE_MATRIX))
        decode_group_product(decoder);
    else if (kind == EFFECT_MULTIPLY)
        decode_warp_product(decoder);
    else if (kind == EFFECT_COPY && decoder->has_uniform_sources)
        decode_bulk_copy(decoder);
    else if (kind == EFFECT_COPY)
        decode_async_copy(decoder);
    else if (kind == EFFECT_TENSOR_COPY)
        decode_tensor_copy(decoder);
    else if (kind == EFFECT_PACK || kind == EFFECT_UNPACK)
        decode_packing(decoder);
    else if (kind == EFFECT_BARRIER)
        decode_barrier(decoder);
    else if (kind >= EFFECT_BRANCH)
        complete_control(decoder);
    else if (kind >= EFFECT_LOAD)
        complete_access(decoder);
    else if (kind != EFFECT_UNKNOWN)
        complete_others(decoder);
}
