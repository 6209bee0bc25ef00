/* The accesses that have no callback, but whose memory the code names. */
#include "recorder/code/cubin/analyses.h"

#include "recorder/code/cubin/values.h"

#include <string.h>

static bool is_constant_variable(const struct cubin *cubin, const struct symbol *symbol) {
    return symbol->type == STT_OBJECT && symbol->size &&
           strcmp(cubin_section_name(cubin, symbol->section), CONSTANTS_SECTION) == 0;
}

/* ptxas joins the loads of neighbouring variables. */
static void visit_exact_read(const struct cubin *cubin, size_t instruction, uint64_t offset,
                             unsigned size, constant_visitor *visit, void *context) {
    for (size_t i = 1; i < cubin->symbol_count; i++) {
        struct symbol symbol = cubin_symbol(cubin, i);
        uint64_t start = offset > symbol.value ? offset : symbol.value;
        uint64_t end = symbol.value + symbol.size;
        end = offset + size < end ? offset + size : end;
        if (start < end && is_constant_variable(cubin, &symbol))
            visit(context, instruction, i,
                  (struct rt_constant_read){.address = start - symbol.value, .size = end - start});
    }
}

/* An index such as i - 1 moves the known part of an address into the variable before its own. */
static void visit_indexed_read(const struct cubin *cubin, size_t instruction, int64_t offset,
                               constant_visitor *visit, void *context) {
    size_t holder = 0;
    size_t next = 0;
    size_t count = 0;
    for (size_t i = 1; i < cubin->symbol_count; i++) {
        struct symbol symbol = cubin_symbol(cubin, i);
        if (!is_constant_variable(cubin, &symbol))
            continue;
        count++;
        if ((uint64_t)offset - symbol.value < symbol.size)
            holder = i;
        else if ((int64_t)symbol.value > offset &&
                 (!next || symbol.value < cubin_symbol(cubin, next).value))
            next = i;
    }
    struct symbol variable = cubin_symbol(cubin, holder);
    uint64_t within = (uint64_t)offset - variable.value;
    bool is_sure = count == 1 || (holder && (within < variable.size / 2 || !next));
    if (holder)
        visit(context, instruction, holder,
              (struct rt_constant_read){.flags = is_sure ? 0 : RT_CONSTANT_GUESSED});
    if (next && !(holder && is_sure))
        visit(context, instruction, next,
              (struct rt_constant_read){.flags = is_sure ? 0 : RT_CONSTANT_GUESSED});
}

struct values offsets_of_constant(struct evaluator *evaluator, size_t instruction,
                                  struct constant_operand operand) {
    struct values offsets = {{{0, true}}, 1};
    if (operand.index != ZERO_REGISTER) {
        offsets =
            values_before(evaluator, instruction,
                          operand.index + (operand.has_uniform_index ? UNIFORM_REGISTERS : 0U));
        operand.offset = (unsigned)(int16_t)operand.offset;
    }
    bool is_exact = true;
    FOR_EACH (offset, offsets) {
        is_exact &= offset->is_exact;
        *offset = (struct value){offset->number + operand.offset, true};
    }
    return is_exact ? offsets : (struct values){{{offsets.items[0].number, false}}, 1};
}

void visit_constant_reads(const struct code *code, constant_visitor *visit, void *context) {
    struct evaluator evaluator = {code};
    for (size_t i = 0; i < code->count; i++) {
        struct constant_operand operand;
        if (!find_constant_operand(&code->instructions[i], &operand) ||
            operand.bank != PROGRAM_BANK)
            continue;
        struct values offsets = offsets_of_constant(&evaluator, i, operand);
        FOR_EACH (offset, offsets) {
            if (offset->is_exact)
                visit_exact_read(code->cubin, i, (uint32_t)offset->number, operand.size, visit,
                                 context);
            else
                visit_indexed_read(code->cubin, i, (int32_t)offset->number, visit, context);
        }
    }
    evaluator_release(&evaluator);
}

void visit_tensor_uses(const struct code *code, tensor_visitor *visit, void *context) {
    struct evaluator evaluator = {code};
    for (size_t i = 0; i < code->count; i++) {
        const struct instruction *copy = &code->instructions[i];
        if (!copy->tensor_action)
            continue;
        struct values maps = values_before(
            &evaluator, i, UNIFORM_REGISTERS + (unsigned)rt_unpack(copy->words[0], FIRST_SOURCE));
        FOR_EACH (map, maps)
            visit(context, i,
                  (struct rt_tensor_use){
                      .action = copy->tensor_action,
                      .parameter =
                          map->in_parameters && map->number <= UINT16_MAX ? 1 + map->number : 0},
                  !map->is_exact);
    }
    evaluator_release(&evaluator);
}
