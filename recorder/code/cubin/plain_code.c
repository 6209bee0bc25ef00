#include "recorder/code/cubin/analyses.h"

#include "support/map.h"

#include <stdlib.h>
#include <string.h>

enum {
    OPCODE_NOP = 0x118,
};

static size_t line_of(const struct ptx_lines *ptx, const struct code *code, size_t index) {
    return ptx_line_of(ptx, code->function.section, index * INSTRUCTION_BYTES);
}

static const char *text_of(const struct ptx_lines *ptx, size_t line) {
    return line < ptx->count ? ptx->lines[line] : "";
}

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
    const char *text = text_of(ptx, line_of(ptx, code, index));
    return !strstr(text, "bar.warp") &&
           (!(strstr(text, "bar.") || strstr(text, "barrier.")) || precedes_access(code, index));
}

/* Cache operators, such as that of __ldcg, compile to the bits of a scope. A loop may also look
 * like a poll. */
static bool looks_strong(const struct instruction *instruction) {
    return instruction->scope && !is_atomic(instruction);
}

struct judged_code {
    const struct ptx_lines *ptx;
    const struct plain_accesses *in_ptx;
    struct map from_ptx, to_ptx; /* Between the two forms of each stored value. */
    struct map seen_stores;      /* By their text. */
    struct map seen_loads;       /* By their line. */
    size_t loaded_bytes, global_loads;
};

static uint64_t take_ptx_value(struct judged_code *judged, const char *line) {
    const char *store = strstr(line, "st.");
    uint64_t text = store ? hash_of_statement(store) : 0;
    FOR_EACH (known, judged->in_ptx->stores)
        if (known->text == text && map_try_put(&judged->seen_stores, text, 1))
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
    uint64_t value =
        take_ptx_value(judged, text_of(judged->ptx, line_of(judged->ptx, code, index)));
    return !((value ^ store->value) & UNIFORMITY_MASK) &&
           (!value || (maps_only_to(&judged->from_ptx, value, store->value) &&
                       maps_only_to(&judged->to_ptx, store->value, value)));
}

/* Without the bytes by which ptxas has widened it. */
static unsigned used_bytes(const struct code *code, size_t index) {
    const Elf_Data *info = cubin_named_data(code->cubin, ".nv.info.", code->function.name);
    struct attribute listed;
    uint32_t load[2];
    for (size_t at = 0; next_attribute(info, ATTRIBUTE_WIDENED_LOADS, &at, &listed);) {
        for (size_t i = 0; i + sizeof load <= listed.size; i += sizeof load) {
            memcpy(load, listed.body + i, sizeof load);
            if (load[0] == index * INSTRUCTION_BYTES)
                return (unsigned)__builtin_popcount(load[1]);
        }
    }
    return bytes_of_access(&code->instructions[index]);
}

/* Not those that ptxas adds, for an atomic or by unrolling a loop. */
static void count_load(struct judged_code *judged, const struct code *code, size_t index) {
    const struct instruction *load = &code->instructions[index];
    if (load->operation != RT_OP_LOAD || load->control.guard == GUARD_NEVER)
        return;
    size_t line = line_of(judged->ptx, code, index);
    if (strstr(text_of(judged->ptx, line), "ld.") && !map_get(&judged->seen_loads, line) &&
        map_try_put(&judged->seen_loads, line, 1)) {
        judged->loaded_bytes += used_bytes(code, index);
        judged->global_loads += load->space != RT_SPACE_SHARED;
    }
}

/* ptxas takes it that nothing writes what a non-coherent load reads. So it may move one across a
 * write to global memory, or across a synchronisation. */
static bool moves_non_coherent_load(const struct code *code, const struct ptx_lines *ptx) {
    size_t last_lines[2] = {0}; /* Of such loads, and of the others. */
    for (size_t i = 0; i < code->count; i++) {
        const struct instruction *at = &code->instructions[i];
        bool is_other =
            at->operation && at->operation != RT_OP_LOAD && at->space != RT_SPACE_SHARED;
        if (at->control.diverts && !at->control.is_predicated)
            last_lines[0] = last_lines[1] = 0;
        if (!is_other && !(at->flags & RT_SITE_NON_COHERENT))
            continue;
        size_t line = line_of(ptx, code, i);
        if (line < last_lines[!is_other])
            return true;
        last_lines[is_other] = line > last_lines[is_other] ? line : last_lines[is_other];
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
    bool is_plain = !moves_non_coherent_load(&code, judged->ptx);
    for (size_t i = 0; is_plain && i < code.count; i++) {
        const struct instruction *instruction = &code.instructions[i];
        count_load(judged, &code, i);
        is_plain = !(instruction->unrecorded & ~(uint32_t)RT_UNRECORDED_TEXTURE) &&
                   !instruction->releases && !instruction->acquires && !looks_strong(instruction) &&
                   !(instruction->traits & TRAIT_LISTS_LANES) &&
                   !(instruction->flags & RT_SITE_PARTIAL_SOURCE) &&
                   !is_added_synchronisation(&code, judged->ptx, i) &&
                   keeps_value(judged, &code, i);
    }
    free(code.instructions);
    return is_plain;
}

static void note_end(void *end, const char *name, uint64_t offset, uint64_t size) {
    (void)name;
    *(uint64_t *)end = offset + size > *(uint64_t *)end ? offset + size : *(uint64_t *)end;
}

/* ptxas pads each kernel's shared memory if one in the module has a dynamic array. That hides an
 * overrun, which shows once the kernel is compiled alone. */
static bool may_be_padded(const struct cubin *cubin, const char *name) {
    struct rt_kernel kernel = {.name = name};
    measure_shared_memory(cubin, &kernel);
    uint64_t end = kernel.shared_start;
    visit_shared_variables(cubin, name, note_end, &end);
    return end != kernel.shared_end;
}

bool is_plain_code(const struct cubin *cubin, const struct ptx_lines *ptx, const char *kernel,
                   const struct plain_accesses *in_ptx) {
    struct judged_code judged = {ptx, in_ptx};
    size_t entry = ptx->table ? cubin_find_function(cubin, kernel) : 0;
    bool *reached = entry ? calloc(cubin->symbol_count, sizeof *reached) : NULL;
    bool is_plain = reached && !may_be_padded(cubin, kernel);
    if (reached)
        cubin_mark_callees(cubin, entry, reached);
    for (size_t i = 1; is_plain && i < cubin->symbol_count; i++)
        is_plain = !reached[i] || is_plain_function(cubin, &judged, i);
    /* A store that ptxas has joined to another has lost its own value. */
    FOR_EACH (store, in_ptx->stores)
        is_plain &= map_get(&judged.seen_stores, store->text) != 0;
    map_release(&judged.seen_stores);
    map_release(&judged.seen_loads);
    map_release(&judged.from_ptx);
    map_release(&judged.to_ptx);
    free(reached);
    /* ptxas joins loads, so only their bytes tell that it has dropped one. In global memory,
     * a part of the joined load that nothing has written would pass for padding. */
    return is_plain && judged.loaded_bytes >= in_ptx->loaded_bytes &&
           judged.global_loads >= in_ptx->global_loads;
}
