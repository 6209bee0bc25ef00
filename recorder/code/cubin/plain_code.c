#include "recorder/code/cubin/analyses.h"

#include "support/map.h"

#include <stdlib.h>
#include <string.h>

enum {
    OPCODE_NOP = 0x118,
};

/* ptxas may gather a warp well before its barrier, and so order the accesses between the two. */
static bool precedes_access(const struct code *code, size_t index) {
    while (++index < code->count && code->instructions[index].operation != RT_OP_BARRIER)
        if (code->instructions[index].space &&
            code->instructions[index].control.guard != GUARD_NEVER)
            return true;
    return false;
}

/* A NOP stands for a warp's synchronisation only if the function's attributes list it. */
static bool is_added_synchronisation(const struct code *code, const struct ptx_lines *ptx,
                                     size_t index) {
    const struct instruction *instruction = &code->instructions[index];
    if (instruction->operation != RT_OP_SYNCWARP ||
        (rt_unpack(instruction->words[0], OPCODE) == OPCODE_NOP && !instruction->mask_register))
        return false;
    size_t line = ptx_line_of(ptx, code->function.section, index * INSTRUCTION_BYTES);
    const char *text = line < ptx->count ? ptx->lines[line] : "";
    return !strstr(text, "bar.warp") &&
           (!(strstr(text, "bar.") || strstr(text, "barrier.")) || precedes_access(code, index));
}

/* Cache operators, such as that of __ldcg, compile to the bits of a scope. A loop may also look
 * like a poll. */
static bool looks_strong(const struct instruction *instruction) {
    return instruction->scope && !is_atomic(instruction);
}

static void note_guess(void *is_plain, size_t instruction, size_t variable,
                       struct rt_constant_read read) {
    (void)instruction;
    (void)variable;
    *(bool *)is_plain &= !(read.flags & RT_CONSTANT_GUESSED);
}

struct judged_code {
    const struct ptx_lines *ptx;
    const uniform_stores *stores;
    struct map from_ptx, to_ptx; /* Between the two forms of each stored value. */
    size_t loaded_bytes;
};

static uint64_t value_in_ptx(const struct judged_code *judged, const char *line) {
    const char *store = strstr(line, "st.");
    uint64_t text = store ? hash_of_statement(store) : 0;
    FOR_EACH (known, *judged->stores)
        if (known->text == text)
            return known->value;
    return 0;
}

static bool maps_only_to(struct map *map, uint64_t key, uint64_t value) {
    uint32_t known = map_get(map, key);
    return known ? known == (uint32_t)value : map_try_put(map, key, (uint32_t)value);
}

/* Two stores of one value are no error, and each engine follows other expressions. */
static bool keeps_value(struct judged_code *judged, const struct code *code, size_t index) {
    const struct instruction *store = &code->instructions[index];
    if (store->operation != RT_OP_STORE)
        return true;
    size_t line = ptx_line_of(judged->ptx, code->function.section, index * INSTRUCTION_BYTES);
    uint64_t value = line < judged->ptx->count ? value_in_ptx(judged, judged->ptx->lines[line]) : 0;
    return !((value ^ store->value) & UNIFORMITY_MASK) &&
           (!value || (maps_only_to(&judged->from_ptx, value, store->value) &&
                       maps_only_to(&judged->to_ptx, store->value, value)));
}

/* ptxas takes it that nothing writes what a non-coherent load reads. */
static bool moves_load_across_barrier(const struct code *code, const struct ptx_lines *ptx) {
    size_t last_lines[2] = {0}; /* Of such loads, and of barriers. */
    for (size_t i = 0; i < code->count; i++) {
        const struct instruction *at = &code->instructions[i];
        bool is_barrier = at->operation == RT_OP_BARRIER;
        if (at->control.diverts && !at->control.is_predicated)
            last_lines[0] = last_lines[1] = 0;
        if (!is_barrier && !(at->flags & RT_SITE_NON_COHERENT))
            continue;
        size_t line = ptx_line_of(ptx, code->function.section, i * INSTRUCTION_BYTES);
        if (line < last_lines[!is_barrier])
            return true;
        last_lines[is_barrier] = line > last_lines[is_barrier] ? line : last_lines[is_barrier];
    }
    return false;
}

static bool is_plain_function(const struct cubin *cubin, struct judged_code *judged,
                              size_t function) {
    struct code code = decode_function(cubin, function);
    if (!code.instructions)
        return code.function.section == SHN_UNDEF;
    mark_polls(&code);
    find_modifiers(&code);
    find_stored_values(&code);
    bool is_plain = !moves_load_across_barrier(&code, judged->ptx);
    visit_constant_reads(&code, note_guess, &is_plain);
    for (size_t i = 0; is_plain && i < code.count; i++) {
        const struct instruction *instruction = &code.instructions[i];
        if (instruction->operation == RT_OP_LOAD && !(instruction->flags & RT_SITE_WARP_WIDE) &&
            instruction->control.guard != GUARD_NEVER)
            judged->loaded_bytes += bytes_of_access(instruction);
        is_plain = !(instruction->unrecorded & ~(uint32_t)RT_UNRECORDED_TEXTURE) &&
                   !instruction->releases && !instruction->acquires && !looks_strong(instruction) &&
                   !(instruction->traits & TRAIT_LISTS_LANES) &&
                   !is_added_synchronisation(&code, judged->ptx, i) &&
                   keeps_value(judged, &code, i);
    }
    free(code.instructions);
    return is_plain;
}

bool is_plain_code(const struct cubin *cubin, const struct ptx_lines *ptx, const char *kernel,
                   const uniform_stores *stores, size_t loaded_bytes) {
    struct judged_code judged = {ptx, stores};
    size_t entry = ptx->table ? cubin_find_function(cubin, kernel) : 0;
    bool *reached = entry ? calloc(cubin->symbol_count, sizeof *reached) : NULL;
    bool is_plain = reached;
    if (reached)
        cubin_mark_callees(cubin, entry, reached);
    for (size_t i = 1; is_plain && i < cubin->symbol_count; i++)
        is_plain = !reached[i] || is_plain_function(cubin, &judged, i);
    map_release(&judged.from_ptx);
    map_release(&judged.to_ptx);
    free(reached);
    /* ptxas joins loads, so only their bytes tell that it has dropped one. */
    return is_plain && judged.loaded_bytes >= loaded_bytes;
}
