#include "recorder/code/cubin/jumps.h"

#include "recorder/code/cubin/cubin.h"

#include <string.h>

/* `count` targets follow it. */
struct branch_table {
    uint32_t offset, unused, count;
};

struct visit {
    const struct code *code;
    jump_visitor *visit;
    void *context;
};

static void visit_offsets(const struct visit *visit, uint64_t from, uint64_t to) {
    if (from / INSTRUCTION_BYTES < visit->code->count &&
        to / INSTRUCTION_BYTES < visit->code->count)
        visit->visit(visit->context, from / INSTRUCTION_BYTES, to / INSTRUCTION_BYTES);
}

static void visit_tables(const struct visit *visit, const char *bytes, size_t size) {
    struct branch_table table;
    uint32_t target = 0;
    for (size_t at = 0; at + sizeof table <= size;) {
        memcpy(&table, bytes + at, sizeof table);
        at += sizeof table;
        for (; table.count > 0 && at + sizeof target <= size; table.count--, at += sizeof target) {
            memcpy(&target, bytes + at, sizeof target);
            visit_offsets(visit, table.offset, target);
        }
    }
}

static void visit_indirect_branches(const struct visit *visit) {
    const Elf_Data *info =
        cubin_named_data(visit->code->cubin, ".nv.info.", visit->code->function.name);
    struct attribute attribute;
    for (size_t at = 0; next_attribute(info, ATTRIBUTE_BRANCH_TARGETS, &at, &attribute);)
        visit_tables(visit, attribute.body, attribute.size);
}

static void visit_callees(const struct visit *visit, uint64_t from) {
    const struct code *code = visit->code;
    for (size_t i = 1; i < code->cubin->symbol_count; i++) {
        struct symbol symbol = cubin_symbol(code->cubin, i);
        if (is_compiled_into(&symbol, &code->function))
            visit_offsets(visit, from, symbol.value);
    }
}

void visit_jumps(const struct code *code, jump_visitor *visit, void *context) {
    struct visit each = {code, visit, context};
    for (size_t i = 0; i < code->count; i++) {
        struct control control = code->instructions[i].control;
        uint64_t at = i * INSTRUCTION_BYTES;
        if (control.target == TARGET_AT_DISTANCE)
            visit_offsets(&each, at, at + INSTRUCTION_BYTES + (uint64_t)control.distance);
        else if (control.target == TARGET_ANY_CALLEE)
            visit_callees(&each, at);
    }
    visit_indirect_branches(&each);
}
