#include "recorder/code/cubin/analyses.h"

#include <stdlib.h>
#include <string.h>

enum {
    OPCODE_NOP = 0x118,
};

/* A NOP stands for a warp's synchronisation only if the function's attributes list it. */
static bool is_added_synchronisation(const struct code *code, const struct ptx_lines *ptx,
                                     size_t index) {
    const struct instruction *instruction = &code->instructions[index];
    if (instruction->operation != RT_OP_SYNCWARP ||
        (rt_unpack(instruction->words[0], OPCODE) == OPCODE_NOP && !instruction->mask_register))
        return false;
    size_t line = ptx_line_of(ptx, code->function.section, index * INSTRUCTION_BYTES);
    return line == ptx->count ||
           !(strstr(ptx->lines[line], "bar.") || strstr(ptx->lines[line], "barrier."));
}

/* Cache operators, such as that of __ldcg, compile to the bits of a scope. */
static bool looks_strong(const struct instruction *instruction) {
    return instruction->scope && !is_atomic(instruction);
}

static void note_guess(void *is_plain, size_t instruction, size_t variable,
                       struct rt_constant_read read) {
    (void)instruction;
    (void)variable;
    *(bool *)is_plain &= !(read.flags & RT_CONSTANT_GUESSED);
}

static bool is_plain_function(const struct cubin *cubin, const struct ptx_lines *ptx,
                              size_t function) {
    struct code code = decode_function(cubin, function);
    if (!code.instructions)
        return code.function.section == SHN_UNDEF;
    find_modifiers(&code);
    bool is_plain = true;
    visit_constant_reads(&code, note_guess, &is_plain);
    for (size_t i = 0; is_plain && i < code.count; i++) {
        const struct instruction *instruction = &code.instructions[i];
        is_plain = !(instruction->unrecorded & ~(uint32_t)RT_UNRECORDED_TEXTURE) &&
                   !instruction->releases && !instruction->acquires && !looks_strong(instruction) &&
                   !(instruction->traits & TRAIT_LISTS_LANES) &&
                   !is_added_synchronisation(&code, ptx, i);
    }
    free(code.instructions);
    return is_plain;
}

bool is_plain_code(const struct cubin *cubin, const struct ptx_lines *ptx, const char *kernel) {
    size_t entry = ptx->table ? cubin_find_function(cubin, kernel) : 0;
    bool *reached = entry ? calloc(cubin->symbol_count, sizeof *reached) : NULL;
    bool is_plain = reached;
    if (reached)
        cubin_mark_callees(cubin, entry, reached);
    for (size_t i = 1; is_plain && i < cubin->symbol_count; i++)
        is_plain = !reached[i] || is_plain_function(cubin, ptx, i);
    free(reached);
    return is_plain;
}
