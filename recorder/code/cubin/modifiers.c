/* Some modifiers of PTX leave no mark in their instruction. They show in its neighbours, in the
 * function's attributes, or in the PTX that the cubin may have kept. */
#include "recorder/code/cubin/analyses.h"

#include "recorder/code/cubin/values.h"

#include <string.h>

#define BYTES_REGISTER 32, 8 /* In the first word of an arrival */
#define ARRIVAL_MODE 20, 3   /* In the second */
#define MBARRIER_KIND 0, 8   /* In the last word of an mbarrier's attribute */

/* What an instruction adds to the arrivals and to the bytes of an mbarrier. */
enum arrival_mode {
    ARRIVES_AND_EXPECTS = 0,
    ONLY_EXPECTS = 3,
    COMPLETES_BYTES = 4,
};

enum {
    OPCODE_SYNCS = 0x1a7,
    KIND_OF_INIT = 0,
    MBARRIER_ATTRIBUTE_WORDS = 4,
    FORM_OF_ARRIVAL = 4,
    NEIGHBOURS = 8, /* How far apart ptxas may put the instructions that it makes of one. */
    KIND_OF_SPILL = 1,
};

/* The nearest fence before or after an instruction, with no site or branch between, or NULL. */
static const struct instruction *fence_beside(const struct code *code, size_t index,
                                              int direction) {
    for (unsigned distance = 0; distance < NEIGHBOURS && (index += (size_t)direction) < code->count;
         distance++) {
        const struct instruction *other = &code->instructions[index];
        if (direction < 0 ? other->releases : other->acquires)
            return other;
        if (other->space || other->control.target || other->control.diverts ||
            (other->traits & TRAIT_CALLS_BACK))
            break;
    }
    return NULL;
}

static void look_at_neighbours(struct code *code, size_t index) {
    struct instruction *instruction = &code->instructions[index];
    if (instruction->operation == RT_OP_CLUSTER_ARRIVE || instruction->proxy_spaces) {
        const struct instruction *fence = fence_beside(code, index, -1);
        if (instruction->operation && (!fence || fence->releases == RT_SCOPE_BLOCK))
            instruction->flags |= RT_SITE_RELAXED;
        if (instruction->proxy_spaces == RT_SPACE_GENERIC && fence &&
            fence->releases == RT_SCOPE_BLOCK)
            instruction->proxy_spaces = RT_SPACE_SHARED;
    }
    if (instruction->awaited && fence_beside(code, index, 1))
        instruction->awaited |= AWAITS_BULK_WRITES;
    if (instruction->operation == RT_OP_BARRIER)
        instruction->flags |= RT_SITE_ALIGNED;
}

static uint32_t word_of(struct attribute attribute, size_t index) {
    uint32_t word = UINT32_MAX;
    if (index < attribute.size / sizeof word)
        memcpy(&word, attribute.body + index * sizeof word, sizeof word);
    return word;
}

/* ptxas keeps a collective's mask in a register for tools, even where the code ignores it. */
static void read_attributes(struct code *code, struct evaluator *evaluator) {
    const Elf_Data *info = cubin_named_data(code->cubin, ".nv.info.", code->function.name);
    struct attribute offsets = {0};
    struct attribute registers = {0};
    if (!next_attribute(info, ATTRIBUTE_MASKED_INSTRUCTIONS, &(size_t){0}, &offsets))
        return;
    if (!next_attribute(info, ATTRIBUTE_MASK_REGISTERS, &(size_t){0}, &registers))
        registers.size = 0;
    for (size_t i = 0, index = 0; (index = word_of(offsets, i) / INSTRUCTION_BYTES) < code->count;
         i++) {
        struct instruction *instruction = &code->instructions[index];
        uint32_t reg = word_of(registers, i);
        uint32_t mask = 0;
        instruction->mask_register = reg;
        if (instruction->operation == RT_OP_BARRIER)
            instruction->flags = RT_SITE_UNALIGNED;
        if (!(instruction->traits & TRAIT_IS_COLLECTIVE) || reg >> 24 != THREAD_REGISTER_TAG)
            continue;
        if (number_before(evaluator, index, reg & ZERO_REGISTER, &mask) && mask && ~mask) {
            instruction->operation = RT_OP_COLLECTIVE;
            instruction->narrow_mask = mask;
        }
    }
}

/* An mbarrier's init is a uniform instruction, so it calls back for all active lanes even where a
 * predicate picks one. If the lanes' addresses differ, a NOP before a loop over them calls back. */
static void find_inits_by_warps(struct code *code) {
    const Elf_Data *info = cubin_named_data(code->cubin, ".nv.info.", code->function.name);
    struct attribute listed = {0};
    if (!next_attribute(info, ATTRIBUTE_MBARRIER_INSTRUCTIONS, &(size_t){0}, &listed))
        return;
    for (size_t i = 0, index = 0; (index = word_of(listed, i) / INSTRUCTION_BYTES) < code->count;
         i += MBARRIER_ATTRIBUTE_WORDS) {
        struct instruction *init = &code->instructions[index];
        if (rt_unpack(word_of(listed, i + 3), MBARRIER_KIND) == KIND_OF_INIT &&
            (init->operation == RT_OP_SYNCWARP || init->control.is_predicated)) {
            init->operation = RT_OP_MBARRIER;
            init->flags |= RT_SITE_WARP_WIDE;
        }
    }
}

/* Each annotation of a spill is its kind and its offset. The length of the others is not known,
 * and they may hide the refill of a spill, so then none counts. */
static void find_spills(struct code *code) {
    const Elf_Data *info = cubin_named_data(code->cubin, ".nv.info.", code->function.name);
    struct attribute listed;
    for (size_t at = 0; next_attribute(info, ATTRIBUTE_ANNOTATIONS, &at, &listed);)
        for (size_t i = 0; i < listed.size / sizeof(uint32_t); i += 2)
            if (word_of(listed, i) != KIND_OF_SPILL)
                return;
    for (size_t at = 0; next_attribute(info, ATTRIBUTE_ANNOTATIONS, &at, &listed);)
        for (size_t i = 1, index = 0;
             (index = word_of(listed, i) / INSTRUCTION_BYTES) < code->count; i += 2)
            code->instructions[index].traits |= TRAIT_SPILLS;
}

static void find_expected_bytes(struct code *code, size_t index, struct evaluator *evaluator) {
    struct instruction *arrival = &code->instructions[index];
    uint64_t mode = rt_unpack(arrival->words[1], ARRIVAL_MODE);
    unsigned reg = (unsigned)rt_unpack(arrival->words[0], BYTES_REGISTER);
    if (rt_unpack(arrival->words[0], OPCODE) != OPCODE_SYNCS ||
        rt_unpack(arrival->words[0], OPERAND_FORM) != FORM_OF_ARRIVAL || reg == ZERO_REGISTER)
        return;
    /* Without an arrival, it has no callback. */
    if (mode == COMPLETES_BYTES || mode == ONLY_EXPECTS ||
        (mode == ARRIVES_AND_EXPECTS &&
         !number_before(evaluator, index, reg, &arrival->expected_bytes)))
        arrival->expected_bytes = UINT32_MAX;
}

void find_modifiers(struct code *code) {
    struct evaluator evaluator = {code};
    for (size_t i = 0; i < code->count; i++) {
        look_at_neighbours(code, i);
        find_expected_bytes(code, i, &evaluator);
    }
    read_attributes(code, &evaluator);
    find_inits_by_warps(code);
    find_spills(code);
    evaluator_release(&evaluator);
}

static void read_strength(struct instruction *access, const char *line) {
    bool is_volatile =
        strstr(line, access->operation == RT_OP_LOAD ? "ld.volatile" : "st.volatile");
    bool is_atomic =
        strstr(line, ".relaxed") || strstr(line, ".acquire") || strstr(line, ".release");
    if (is_volatile && !is_atomic && (access->space == RT_SPACE_SHARED || access->scope))
        access->flags |= RT_SITE_VOLATILE;
    else if (is_atomic && !is_volatile && access->scope)
        access->flags |= RT_SITE_NOT_VOLATILE;
}

static void read_mbarrier(struct instruction *instruction, const char *line) {
    const char *opcode = strstr(line, "mbarrier.");
    if (!opcode || strstr(opcode + 1, "mbarrier.") || strstr(line, "cp.") ||
        strstr(line, "fence.") || !(strstr(opcode, ".arrive") || strstr(opcode, "_wait")))
        return;
    instruction->scope = strstr(opcode, ".cluster") ? RT_SCOPE_CLUSTER : RT_SCOPE_BLOCK;
    instruction->flags |= strstr(opcode, ".relaxed") ? RT_SITE_RELAXED : 0U;
}

static void read_wait(struct instruction *wait, const char *line) {
    bool is_bulk = strstr(line, "cp.async.bulk.wait_group");
    if (is_bulk != (strstr(line, "cp.async.wait_") != NULL))
        wait->awaited =
            !is_bulk ? AWAITS_COPIES
                     : AWAITS_BULK_READS | (strstr(line, "wait_group ") ? AWAITS_BULK_WRITES : 0);
}

/* These fences leave no instruction, or one of a narrower scope. */
static bool has_hidden_fences(const struct ptx_lines *ptx) {
    for (size_t i = 0; i < ptx->count; i++)
        if (strstr(ptx->lines[i], "fence.acquire") || strstr(ptx->lines[i], "sync_restrict"))
            return true;
    return false;
}

void read_modifiers(struct code *code, const struct ptx_lines *ptx) {
    int hides_fences = -1; /* Until it is needed. */
    for (size_t i = 0; ptx->table && i < code->count; i++) {
        struct instruction *instruction = &code->instructions[i];
        bool is_access =
            instruction->operation == RT_OP_LOAD || instruction->operation == RT_OP_STORE;
        size_t line = is_access || instruction->awaited || instruction->operation == RT_OP_MBARRIER
                          ? ptx_line_of(ptx, code->function.section, i * INSTRUCTION_BYTES)
                          : ptx->count;
        if (line == ptx->count)
            continue;
        if (instruction->operation == RT_OP_LOAD && may_be_discarded(ptx, line))
            instruction->flags |= RT_SITE_DISCARDED;
        else if (is_access)
            read_strength(instruction, ptx->lines[line]);
        else if (instruction->awaited)
            read_wait(instruction, ptx->lines[line]);
        else if (!(hides_fences = hides_fences < 0 ? has_hidden_fences(ptx) : hides_fences))
            read_mbarrier(instruction, ptx->lines[line]);
    }
}
