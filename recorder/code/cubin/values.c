#include "recorder/code/cubin/values.h"

#include "support/message.h"

#include <stdlib.h>
#include <string.h>

#define LOGIC_TABLE 8, 8 /* In the second word */
#define SCALE_SHIFT 11, 5
#define SCALE_IS_HIGH 16, 1
#define STACK_OFFSET 40, 24 /* In the first word */

enum {
    LITERAL_BANK = 2,
    LOGIC_XOR = 0x3c, /* Of the first two sources. */
    DEEPEST_TRACE = 1024,
    SMALL_TERM = 1 << 15,
    RESULTS = 2, /* The registers of one instruction that are traced. */
    OPCODE_LDL = 0x183,
    OPCODE_STL = 0x187,
    STACK_POINTER = 1,
    STACK_SLOTS = 2 * UNIFORM_REGISTERS, /* Plus its offset, a spilled word counts as a register. */
};

struct traced_result {
    struct values values;
    uint32_t pass; /* The last that has visited it. */
    bool is_saturated;
};

static const struct values unknown = {.count = 1};

static bool prepare(struct evaluator *evaluator) {
    size_t count = evaluator->code->count;
    if (!evaluator->pass) {
        evaluator->pass++;
        evaluator->graph = build_section_graph(evaluator->code);
        evaluator->results = calloc(RESULTS * count + 1, sizeof *evaluator->results);
        evaluator->searched = calloc(count + 1, sizeof *evaluator->searched);
    }
    return evaluator->graph && evaluator->results && evaluator->searched;
}

void evaluator_release(struct evaluator *evaluator) {
    free(evaluator->graph);
    free(evaluator->results);
    free(evaluator->searched);
    RELEASE(evaluator->pending);
}

static struct values exactly(uint32_t number) {
    return (struct values){{{number, true}}, 1};
}

/* False if it is new, and there is no room for it. */
static bool include(struct values *values, struct value value) {
    FOR_EACH (known, *values)
        if (known->number == value.number && known->is_exact == value.is_exact &&
            known->in_parameters == value.in_parameters)
            return true;
    if (values->count == MOST_VALUES)
        return false;
    values->items[values->count++] = value;
    return true;
}

static void include_roughly(struct values *values, struct value value) {
    if (!include(values, value))
        values->items[0] = (struct value){values->items[0].number};
}

static struct value sum(const struct evaluator *evaluator, struct value a, struct value b) {
    if (evaluator->is_coarse) {
        a.number = a.number + SMALL_TERM < 2 * SMALL_TERM ? 0 : a.number;
        b.number = b.number + SMALL_TERM < 2 * SMALL_TERM ? 0 : b.number;
    }
    return (struct value){a.number + b.number, a.is_exact && b.is_exact,
                          a.in_parameters || b.in_parameters};
}

static struct value product(struct value a, struct value b) {
    if (b.is_exact && b.number == 1)
        return a;
    bool is_exact = a.is_exact && b.is_exact && !a.in_parameters && !b.in_parameters;
    return (struct value){is_exact ? a.number * b.number : 0, is_exact};
}

static uint32_t apply_logic(uint64_t table, uint32_t a, uint32_t b, uint32_t c) {
    uint32_t result = 0;
    for (unsigned row = 0; row < 8; row++)
        if (table >> row & 1)
            result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    return result;
}

static uint32_t permute(uint32_t a, uint32_t selector, uint32_t c) {
    uint32_t result = 0;
    for (unsigned byte = 0; byte < 4; byte++)
        result |= (uint32_t)(((uint64_t)c << 32 | a) >> 8 * (selector >> 4 * byte & 7) & 0xff)
                  << 8 * byte;
    return result;
}

static struct value compute(const struct evaluator *evaluator,
                            const struct instruction *instruction, unsigned opcode,
                            const struct value in[3]) {
    uint64_t modifiers = instruction->words[1];
    bool is_exact = in[0].is_exact && in[1].is_exact && in[2].is_exact && !in[0].in_parameters &&
                    !in[1].in_parameters && !in[2].in_parameters;
    struct value scale = {1U << rt_unpack(modifiers, SCALE_SHIFT),
                          !rt_unpack(modifiers, SCALE_IS_HIGH)};
    switch (opcode) {
    case OPCODE_LEA:
        return sum(evaluator, product(in[0], scale), in[1]);
    case OPCODE_LOP3:
        return (struct value){apply_logic(rt_unpack(modifiers, LOGIC_TABLE), in[0].number,
                                          in[1].number, in[2].number),
                              is_exact};
    case OPCODE_PRMT:
        return (struct value){permute(in[0].number, in[1].number, in[2].number), is_exact};
    case OPCODE_IMAD:
    case OPCODE_IMAD_WIDE:
        return sum(evaluator, product(in[0], in[1]), in[2]);
    default:
        return sum(evaluator, sum(evaluator, in[0], in[1]), in[2]);
    }
}

/* The driver keeps generic addresses in the first bank of constants, and ptxas numbers in another.
 */
static struct values value_of_constant(const struct code *code, struct constant_operand constant) {
    static const struct {
        unsigned architecture, offset; /* The first digits of the architecture. */
        int32_t distance;              /* From the parameters. */
    } pointers[] = {
        {9, 0x198, 0}, {9, 0xc0, -0x210}, {10, 0x348, 0}, {11, 0x348, 0}, {12, 0x348, 0}};
    const Elf_Data *literals =
        constant.bank == LITERAL_BANK
            ? cubin_named_data(code->cubin, ".nv.constant2.", code->function.name)
            : NULL;
    uint32_t literal = 0;
    if (literals && literals->d_buf && constant.index == ZERO_REGISTER &&
        constant.offset + sizeof literal <= literals->d_size) {
        memcpy(&literal, (const char *)literals->d_buf + constant.offset, sizeof literal);
        return exactly(literal);
    }
    for (size_t i = 0; !constant.bank && constant.index == ZERO_REGISTER && i < COUNT_OF(pointers);
         i++)
        if (pointers[i].architecture == code->cubin->architecture / 10 &&
            pointers[i].offset == constant.offset)
            return (struct values){{{(uint32_t)pointers[i].distance, true, true}}, 1};
    return unknown;
}

/* The first slot that a local load or store of whole words accesses, or 0 if it is not fixed. */
static unsigned slot_of(const struct instruction *access) {
    return rt_unpack(access->words[0], FIRST_SOURCE) == STACK_POINTER &&
                   bytes_of_access(access) >= sizeof(uint32_t)
               ? STACK_SLOTS + (unsigned)rt_unpack(access->words[0], STACK_OFFSET)
               : 0;
}

/* Which word of its result the instruction leaves in a register: -1 if none, RESULTS if unknown. */
static int word_left_in(const struct instruction *instruction, unsigned reg) {
    if (reg < STACK_SLOTS)
        return result_index(instruction, reg % UNIFORM_REGISTERS, reg >= UNIFORM_REGISTERS);
    if (rt_unpack(instruction->words[0], OPCODE) != OPCODE_STL)
        return result_index(instruction, STACK_POINTER, false) < 0 ? -1 : RESULTS;
    if (rt_unpack(instruction->words[0], FIRST_SOURCE) != STACK_POINTER)
        return RESULTS;
    unsigned start = STACK_SLOTS + (unsigned)rt_unpack(instruction->words[0], STACK_OFFSET);
    if (start >= reg + sizeof(uint32_t) || reg >= start + bytes_of_access(instruction))
        return -1;
    return slot_of(instruction) ? (int)((reg - start) / sizeof(uint32_t)) : RESULTS;
}

/* NOLINTBEGIN(misc-no-recursion): as deep as DEEPEST_TRACE. */
static struct values trace(struct evaluator *evaluator, uint32_t user, unsigned reg,
                           unsigned depth);

/* `half` is 1 for the high word of a wide operand. */
static struct values value_of_source(struct evaluator *evaluator, uint32_t index, unsigned which,
                                     unsigned half, unsigned depth) {
    const struct instruction *instruction = &evaluator->code->instructions[index];
    struct source source = source_of(instruction, which);
    struct constant_operand constant;
    if (source.kind == SOURCE_IMMEDIATE)
        return exactly(half ? 0 : (uint32_t)rt_unpack(instruction->words[0], IMMEDIATE));
    if (source.kind == SOURCE_CONSTANT)
        return !half && find_constant_operand(instruction, &constant)
                   ? value_of_constant(evaluator->code, constant)
                   : unknown;
    if (source.kind == SOURCE_ZERO)
        return exactly(0);
    return trace(evaluator, index,
                 source.reg + half + (source.kind == SOURCE_UNIFORM ? UNIFORM_REGISTERS : 0U),
                 depth + 1);
}

/* The mask of an instruction's sources, or 0 if its result is not traced. */
static unsigned sources_of(unsigned opcode) {
    switch (opcode) {
    case OPCODE_R2UR:
        return 1;
    case OPCODE_MOV:
        return 2;
    case OPCODE_SEL:
    case OPCODE_LEA:
    case OPCODE_VIADD:
        return 3;
    case OPCODE_IADD3:
    case OPCODE_UIADD3_64:
    case OPCODE_LOP3:
    case OPCODE_PRMT:
    case OPCODE_IMAD:
    case OPCODE_IMAD_WIDE:
        return 7;
    default:
        return 0;
    }
}

/* Whether it is `target ^= other`, whatever its guard. */
static bool is_xor(const struct instruction *instruction, struct source target,
                   struct source other) {
    struct source a = source_of(instruction, 0);
    struct source b = source_of(instruction, 1);
    return (rt_unpack(instruction->words[0], OPCODE) & ~(uint64_t)UNIFORM_OPCODES) == OPCODE_LOP3 &&
           rt_unpack(instruction->words[1], LOGIC_TABLE) == LOGIC_XOR && a.kind == b.kind &&
           a.kind == target.kind && a.reg != b.reg &&
           ((a.reg == target.reg && b.reg == other.reg) ||
            (a.reg == other.reg && b.reg == target.reg)) &&
           result_index(instruction, target.reg, target.kind == SOURCE_UNIFORM) == 0;
}

/* ptxas swaps two registers by three XORs. After `other ^= target`, `target ^= other` gives what
 * `other` held before. */
static bool find_swap(const struct evaluator *evaluator, uint32_t *index, unsigned *reg) {
    const struct instruction *instructions = evaluator->code->instructions;
    const struct instruction *second = &instructions[*index];
    bool is_first = is_xor(second, source_of(second, 0), source_of(second, 1));
    struct source target = source_of(second, !is_first);
    struct source other = source_of(second, is_first);
    bool in_uniform = target.kind == SOURCE_UNIFORM;
    for (uint32_t at = *index;
         is_xor(second, target, other) && at && evaluator->graph->nodes[at].in.count;) {
        FOR_EACH (edge, evaluator->graph->nodes[at].in)
            if (edge->from != at - 1)
                return false;
        const struct instruction *first = &instructions[--at];
        if (result_index(first, target.reg, in_uniform) < 0 &&
            result_index(first, other.reg, in_uniform) < 0)
            continue;
        *index = at;
        *reg = other.reg + (in_uniform ? UNIFORM_REGISTERS : 0U);
        /* NOLINTNEXTLINE(readability-suspicious-call-argument) */
        return is_xor(first, other, target) && !first->control.is_predicated;
    }
    return false;
}

static struct values value_of_spill(struct evaluator *evaluator, uint32_t index, unsigned half,
                                    unsigned depth) {
    const struct instruction *access = &evaluator->code->instructions[index];
    unsigned stored = (unsigned)rt_unpack(access->words[0], SECOND_SOURCE);
    if (rt_unpack(access->words[0], OPCODE) == OPCODE_STL)
        return stored == ZERO_REGISTER ? exactly(0)
                                       : trace(evaluator, index, stored + half, depth + 1);
    unsigned slot = slot_of(access);
    return slot ? trace(evaluator, index, slot + half * (unsigned)sizeof(uint32_t), depth + 1)
                : unknown;
}

static struct values evaluate(struct evaluator *evaluator, uint32_t index, unsigned half,
                              unsigned depth) {
    const struct instruction *instruction = &evaluator->code->instructions[index];
    unsigned opcode = (unsigned)rt_unpack(instruction->words[0], OPCODE);
    struct constant_operand constant;
    uint32_t swap = index;
    unsigned swapped = 0;
    if (find_swap(evaluator, &swap, &swapped))
        return trace(evaluator, swap, swapped, depth + 1);
    if (opcode == OPCODE_LDL || opcode == OPCODE_STL)
        return value_of_spill(evaluator, index, half, depth);
    /* ptxas also moves a number by adding it to a product of zeros. */
    if ((opcode == OPCODE_HFMA2 || opcode == OPCODE_HFMA2_MMA) &&
        source_of(instruction, 0).kind == SOURCE_ZERO &&
        source_of(instruction, 1).kind == SOURCE_ZERO &&
        source_of(instruction, 2).kind == SOURCE_IMMEDIATE)
        opcode = OPCODE_IMAD;
    if (!sources_of(opcode) && sources_of(opcode - UNIFORM_OPCODES))
        opcode -= UNIFORM_OPCODES;
    if (!sources_of(opcode))
        return !half && find_constant_operand(instruction, &constant)
                   ? value_of_constant(evaluator->code, constant)
                   : unknown;
    struct values in[3] = {exactly(0), exactly(0), exactly(0)};
    for (unsigned i = 0; i < 3; i++) {
        /* A wide product is an offset, whose high word is 0. */
        if (!(sources_of(opcode) >> i & 1) || (opcode == OPCODE_IMAD_WIDE && half && i < 2))
            continue;
        in[i] = value_of_source(evaluator, index, i, half, depth);
        bool is_negated = (opcode == OPCODE_IADD3 || opcode == OPCODE_UIADD3_64) &&
                          source_of(instruction, i).is_negated;
        FOR_EACH (value, in[i])
            *value = is_negated ? product(*value, (struct value){UINT32_MAX, true}) : *value;
    }
    bool selects = opcode == OPCODE_SEL || opcode == OPCODE_MOV || opcode == OPCODE_R2UR;
    struct values values = {0};
    for (unsigned i = 0; selects && i < 2; i++)
        for (size_t j = 0; (sources_of(opcode) >> i & 1) && j < in[i].count; j++)
            include_roughly(&values, in[i].items[j]);
    for (size_t i = 0; !selects && i < in[0].count * in[1].count * in[2].count; i++) {
        const struct value one[] = {in[0].items[i % in[0].count],
                                    in[1].items[i / in[0].count % in[1].count],
                                    in[2].items[i / in[0].count / in[1].count]};
        include_roughly(&values, compute(evaluator, instruction, opcode, one));
    }
    return values;
}

static const struct values *result_of(struct evaluator *evaluator, uint32_t index, unsigned half,
                                      unsigned depth) {
    if (half >= RESULTS || depth > DEEPEST_TRACE)
        return &unknown;
    struct traced_result *result = &evaluator->results[RESULTS * index + half];
    if (result->pass == evaluator->pass || result->is_saturated)
        return &result->values;
    result->pass = evaluator->pass;
    size_t before = result->values.count;
    struct values found = evaluate(evaluator, index, half, depth);
    FOR_EACH (value, found)
        result->is_saturated |= !include(&result->values, *value);
    if (result->is_saturated) {
        result->values.items[0] = (struct value){result->values.items[0].number};
        result->values.count = 1;
    }
    evaluator->has_changed |= result->is_saturated || result->values.count != before;
    return &result->values;
}

/* Leaves the instructions whose result the register may hold at the end of `pending`, from `first`
 * on. False if memory runs out. */
static bool find_definitions(struct evaluator *evaluator, uint32_t user, unsigned reg,
                             size_t first) {
    const struct instruction *instructions = evaluator->code->instructions;
    size_t kept = first;
    evaluator->search++;
    bool has_memory = TRY_PUSH(evaluator->pending, user);
    for (size_t at = first; has_memory && at < evaluator->pending.count; at++) {
        uint32_t node = evaluator->pending.items[at];
        const struct instruction *instruction = &instructions[node];
        if (at > first && word_left_in(instruction, reg) >= 0) {
            evaluator->pending.items[kept++] = node;
            /* The guard of R2UR only picks the lane. */
            if (!instruction->control.is_predicated ||
                rt_unpack(instruction->words[0], OPCODE) == OPCODE_R2UR ||
                instruction->control.guard == instructions[user].control.guard)
                continue;
        }
        FOR_EACH (edge, evaluator->graph->nodes[node].in) {
            if (evaluator->searched[edge->from] != evaluator->search)
                has_memory &= TRY_PUSH(evaluator->pending, edge->from);
            evaluator->searched[edge->from] = evaluator->search;
        }
    }
    evaluator->pending.count = kept;
    return has_memory;
}

static struct values trace(struct evaluator *evaluator, uint32_t user, unsigned reg,
                           unsigned depth) {
    size_t first = evaluator->pending.count;
    struct values values = {0};
    if (!find_definitions(evaluator, user, reg, first) || evaluator->pending.count == first)
        values = unknown;
    for (size_t at = first; at < evaluator->pending.count; at++) {
        uint32_t index = evaluator->pending.items[at];
        int half = word_left_in(&evaluator->code->instructions[index], reg);
        const struct values *result = result_of(evaluator, index, (unsigned)half, depth);
        FOR_EACH (value, *result)
            include_roughly(&values, *value);
    }
    evaluator->pending.count = first;
    return values;
}
/* NOLINTEND(misc-no-recursion) */

/* Loops make results depend on themselves, so passes are repeated until none has changed. */
struct values values_before(struct evaluator *evaluator, size_t instruction, unsigned reg) {
    struct values values = {0};
    for (bool again = prepare(evaluator); again; again = evaluator->has_changed) {
        evaluator->has_changed = false;
        evaluator->pass++;
        values = trace(evaluator, (uint32_t)instruction, reg, 0);
    }
    return values.count ? values : unknown;
}

/* From Blackwell on, any instruction may have a form with a result of two words. */
static bool may_define(const struct code *code, uint32_t index, unsigned reg) {
    const struct instruction *instruction = &code->instructions[index];
    struct effects effects = effects_of(instruction);
    if (effects.kind && !instruction->calls)
        return reg - effects.result.number < effects.result.words;
    bool is_uniform = reg >= UNIFORM_REGISTERS;
    return may_set_register(instruction, reg % UNIFORM_REGISTERS, is_uniform) ||
           (code->cubin->architecture >= 100 &&
            may_set_register(instruction, reg % UNIFORM_REGISTERS & ~1U, is_uniform));
}

bool find_only_definition(struct evaluator *evaluator, struct position *position, unsigned reg) {
    const struct instruction *instructions = evaluator->code->instructions;
    bool is_sure = prepare(evaluator) && TRY_PUSH(evaluator->pending, (uint32_t)position->index);
    position->index = SIZE_MAX;
    evaluator->search++;
    for (size_t at = 0; is_sure && at < evaluator->pending.count; at++) {
        uint32_t node = evaluator->pending.items[at];
        if (at && may_define(evaluator->code, node, reg)) {
            is_sure = position->index == SIZE_MAX;
            position->index = node;
            continue;
        }
        if (at && may_set_predicate(&instructions[node], position->guard & GUARD_ALWAYS))
            position->guard = GUARD_ALWAYS;
        is_sure = evaluator->graph->nodes[node].in.count;
        FOR_EACH (edge, evaluator->graph->nodes[node].in) {
            if (evaluator->searched[edge->from] != evaluator->search)
                is_sure &= TRY_PUSH(evaluator->pending, edge->from);
            evaluator->searched[edge->from] = evaluator->search;
        }
    }
    evaluator->pending.count = 0;
    if (!is_sure || position->index == SIZE_MAX)
        return false;
    const struct control *control = &instructions[position->index].control;
    return !control->is_predicated || (reg < UNIFORM_REGISTERS && position->guard != GUARD_ALWAYS &&
                                       control->guard == position->guard);
}

bool number_before(struct evaluator *evaluator, size_t instruction, unsigned reg,
                   uint32_t *number) {
    struct values values = values_before(evaluator, instruction, reg);
    *number = values.items[0].number;
    return values.count == 1 && values.items[0].is_exact && !values.items[0].in_parameters;
}
