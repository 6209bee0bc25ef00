/* list_effects CUBIN: prints for each instruction its function and offset, and then "unknown", or
 * the registers that it reads, "->", and those that it writes. */
#include "recorder/code/cubin/disassembly.h"
#include "recorder/code/cubin/effects.h"
#include "support/message.h"
#include "tests/cubin/mapped_cubin.h"

#include <stdio.h>
#include <stdlib.h>

static void mark(bool *marks, const struct operand *operands, size_t count) {
    for (const struct operand *operand = operands; operand < operands + count; operand++)
        for (unsigned i = 0; operand->kind == OPERAND_REGISTER && i < operand->words; i++)
            marks[operand->number + i] = true;
}

static void print(const bool *marks) {
    for (unsigned i = 0; i < ALL_REGISTERS; i++)
        if (marks[i] && i >= PREDICATES)
            printf(" %sP%u", i >= UNIFORM_PREDICATES ? "U" : "", i % 8);
        else if (marks[i])
            printf(" %sR%u", i >= UNIFORM_REGISTERS ? "U" : "", i % UNIFORM_REGISTERS);
}

static void list(const struct effects *effects) {
    bool read[ALL_REGISTERS] = {0};
    bool written[ALL_REGISTERS] = {0};
    mark(read, &effects->guard, 1);
    mark(read, effects->sources, COUNT_OF(effects->sources));
    mark(read, effects->conditions, COUNT_OF(effects->conditions));
    mark(read, &effects->policy, 1);
    for (size_t i = 0; i < COUNT_OF(effects->addresses); i++) {
        mark(read, &effects->addresses[i].base, 1);
        mark(read, &effects->addresses[i].uniform, 1);
    }
    mark(written, &effects->result, 1);
    mark(written, effects->flags, COUNT_OF(effects->flags));
    for (unsigned i = 0; i < GUARD_ALWAYS; i++)
        if (effects->predicate_mask >> i & 1)
            (effects->kind == EFFECT_PACK ? read : written)[effects->first_predicate + i] = true;
    print(read);
    printf(" ->");
    print(written);
}

int main(int argc, char **argv) {
    struct cubin *cubin = argc == 2 ? map_cubin(argv[1]) : NULL;
    if (!cubin)
        return 1;
    for (size_t i = 1; i < cubin->symbol_count; i++) {
        struct symbol symbol = cubin_symbol(cubin, i);
        struct code code = has_own_section(&symbol) ? decode_function(cubin, i) : (struct code){0};
        for (size_t at = 0; at < code.count; at++) {
            struct effects effects = effects_of(&code.instructions[at]);
            printf("%s %04zx", symbol.name, at * INSTRUCTION_BYTES);
            if (effects.kind)
                list(&effects);
            puts(effects.kind ? "" : " unknown");
        }
        free(code.instructions);
    }
    cubin_close(cubin);
    return 0;
}
