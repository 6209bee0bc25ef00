/* Code finds a variable or function by a relocation, either of its own or of the bank of addresses.
 * The program's constants have a bank to themselves. */
#include "recorder/code/cubin/analyses.h"

#include "recorder/code/cubin/literals.h"
#include "recorder/code/cubin/values.h"
#include "support/message.h"

#include <stdlib.h>

/* Whether a relocation of those bytes of the section names something that each load has anew. */
static bool relocates_to_own(const struct code *code, const char *section, const char *name,
                             uint64_t start, uint64_t end) {
    struct relocations relocations = cubin_relocations(code->cubin, section, name);
    for (Elf64_Rela relocation; next_relocation(&relocations, &relocation);) {
        struct symbol symbol = cubin_symbol(code->cubin, ELF64_R_SYM(relocation.r_info));
        const char *home = cubin_section_name(code->cubin, symbol.section);
        if (relocation.r_offset + sizeof(uint64_t) > start && relocation.r_offset < end &&
            symbol.section != SHN_UNDEF && symbol.section != code->function.section &&
            !strstr(home, "shared") &&
            !(starts_with(home, ".nv.global") && is_literal_name(symbol.name)))
            return true;
    }
    return false;
}

static bool reads_own(const struct code *code, struct evaluator *evaluator, size_t instruction) {
    struct constant_operand operand;
    if (!find_constant_operand(&code->instructions[instruction], &operand))
        return false;
    if (operand.bank != ADDRESS_BANK)
        return operand.bank == PROGRAM_BANK;
    struct values offsets = offsets_of_constant(evaluator, instruction, operand);
    FOR_EACH (offset, offsets) {
        uint64_t start = offset->is_exact ? (uint32_t)offset->number : 0;
        if (relocates_to_own(code, ".nv.constant4", "", start,
                             offset->is_exact ? start + operand.size : UINT64_MAX))
            return true;
    }
    return false;
}

bool is_self_contained(const struct cubin *cubin, const char *kernel) {
    size_t function = cubin_find_function(cubin, kernel);
    struct code code = decode_function(cubin, function);
    bool *reached = calloc(cubin->symbol_count, sizeof *reached);
    bool is_contained =
        code.instructions && reached && !relocates_to_own(&code, ".text.", kernel, 0, UINT64_MAX);
    if (is_contained)
        cubin_mark_callees(cubin, function, reached);
    for (size_t i = 1; is_contained && i < cubin->symbol_count; i++)
        is_contained = !reached[i] || cubin_symbol(cubin, i).section == SHN_UNDEF ||
                       cubin_symbol(cubin, i).section == code.function.section;
    struct evaluator evaluator = {&code};
    for (size_t i = 0; is_contained && i < code.count; i++)
        is_contained = !(code.instructions[i].unrecorded & RT_UNRECORDED_INSTRUCTION) &&
                       !reads_own(&code, &evaluator, i);
    evaluator_release(&evaluator);
    free(reached);
    free(code.instructions);
    return is_contained;
}
