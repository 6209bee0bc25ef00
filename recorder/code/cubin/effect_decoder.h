/* What effects.c, which reads the fields that most opcodes share, and special_operands.c have in
 * common. */
#ifndef RACETAPE_CUBIN_EFFECT_DECODER_H
#define RACETAPE_CUBIN_EFFECT_DECODER_H

#include "recorder/code/cubin/effects.h"

#define ACCESS_OFFSET 40, 24 /* In the first word */
#define THIRD_SOURCE 0, 8    /* In the second */
#define HAS_LONG_ADDRESS 8, 1
#define HAS_UNIFORM_OPERAND 27, 1

enum {
    UNIFORM_ZERO = 0x3f,
    FORM_OF_REGISTERS = 1,
};

struct decoder {
    const struct instruction *instruction;
    const uint64_t *words;
    unsigned architecture, opcode, form;
    bool has_uniform_sources, has_uniform_results;
    struct effects effects;
};

/* Bits of the second word. */
static inline unsigned modifier(const struct decoder *decoder, unsigned first, unsigned count) {
    return (unsigned)rt_unpack(decoder->words[1], first, count);
}

static inline struct operand number_operand(uint64_t number, unsigned words) {
    return (struct operand){OPERAND_NUMBER, (uint8_t)words, .number = (uint32_t)number};
}

static inline struct operand thread_register(uint64_t field, unsigned words) {
    return field == ZERO_REGISTER
               ? number_operand(0, words)
               : (struct operand){OPERAND_REGISTER, (uint8_t)words, .number = (uint32_t)field};
}

static inline struct operand uniform_register(uint64_t field, unsigned words) {
    field &= UNIFORM_ZERO;
    return field == UNIFORM_ZERO ? number_operand(0, words)
                                 : (struct operand){OPERAND_REGISTER, (uint8_t)words,
                                                    .number = UNIFORM_REGISTERS + (uint32_t)field};
}

static inline struct operand register_operand(uint64_t field, unsigned words, bool is_uniform) {
    return is_uniform ? uniform_register(field, words) : thread_register(field, words);
}

/* The field has three bits, and one that negates. */
static inline struct operand predicate(uint64_t field, bool is_uniform) {
    uint32_t number = field & GUARD_ALWAYS;
    if (number == GUARD_ALWAYS)
        return number_operand(field == GUARD_ALWAYS, 1);
    return (struct operand){OPERAND_REGISTER, 1, 0, field & GUARD_NEGATED,
                            (is_uniform ? UNIFORM_PREDICATES : PREDICATES) + number};
}

static inline struct address plain_address(const struct decoder *decoder, unsigned words) {
    return (struct address){thread_register(rt_unpack(decoder->words[0], FIRST_SOURCE), words),
                            .offset = (int32_t)rt_unpack_signed(decoder->words[0], ACCESS_OFFSET),
                            .space = decoder->instruction->space};
}

static inline void set_size(struct effects *effects, unsigned bytes) {
    uint8_t words = (uint8_t)((bytes + 3) / 4);
    effects->bytes = bytes;
    effects->result.words = effects->result.words ? words : 0;
    effects->sources[1].words = effects->sources[1].words ? words : 0;
    if (!bytes)
        effects->kind = EFFECT_UNKNOWN;
}

static inline void decode_addend(struct decoder *decoder, struct address *address, unsigned words,
                                 bool is_policy) {
    uint64_t field = decoder->effects.kind == EFFECT_LOAD
                         ? rt_unpack(decoder->words[0], SECOND_SOURCE)
                         : modifier(decoder, THIRD_SOURCE);
    *(is_policy ? &decoder->effects.policy : &address->uniform) = uniform_register(field, words);
}

static inline void require(struct decoder *decoder, bool condition) {
    decoder->effects.kind = condition ? decoder->effects.kind : EFFECT_UNKNOWN;
}

/* One of the letters that effects.c explains. */
void decode_letter(struct decoder *decoder, char letter);

/* For an opcode whose operands depend on its modifiers, or lie in fields of its own. */
void decode_special_operands(struct decoder *decoder);

#endif
