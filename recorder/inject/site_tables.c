#include "recorder/inject/site_tables.h"

#include "recorder/cubin/code.h"
#include "recorder/cubin/grid_waits.h"
#include "recorder/cubin/shared_layout.h"
#include "recorder/device/state.h"
#include "recorder/inject/frames.h"
#include "recorder/inject/output.h"

#include <stdlib.h>
#include <string.h>

/* The callee that was compiled into the function's own section at `offset`, or the function. */
static struct symbol routine_at(const struct cubin *cubin, const struct symbol *function,
                                uint64_t offset) {
    struct symbol routine = {function->name, STT_FUNC, function->section, 0, UINT64_MAX};
    for (size_t i = 1; i < cubin->symbol_count; i++) {
        struct symbol symbol = cubin_symbol(cubin, i);
        if (!is_compiled_into(&symbol, function))
            continue;
        symbol.name = strrchr(symbol.name, '$') + 1;
        if (offset - symbol.value < symbol.size)
            return symbol;
        if (symbol.value > offset && symbol.value < routine.size)
            routine.size = symbol.value;
    }
    return routine;
}

static uint64_t write_site_frames(const struct loaded_code *code, const struct symbol *function,
                                  struct symbol *routine, uint64_t offset) {
    struct source_place places[MAX_INLINE_DEPTH];
    size_t count = lines_lookup(code->lines, function->section, offset, places, COUNT_OF(places));
    if (count == 0) {
        places[count++] = (struct source_place){.function = function->name};
    } else {
        if (offset - routine->value >= routine->size)
            *routine = routine_at(code->cubin, function, offset);
        places[count - 1].function = routine->name;
    }
    return write_frames(places, count, NULL, offset, 0);
}

static void write_sites(const struct loaded_code *code, const struct code *decoded, uint64_t pc,
                        const struct grid_waits *waits, struct rt_kernel *kernel) {
    const struct symbol *function = &decoded->function;
    if (!decoded->instructions) {
        kernel->unrecorded |= RT_UNRECORDED_CODE;
        return;
    }
    bool is_kernel = strcmp(function->name, kernel->name) == 0;
    struct symbol routine = {0};
    for (size_t i = 0; i < decoded->count; i++) {
        struct instruction instruction = decoded->instructions[i];
        uint64_t at = i * INSTRUCTION_BYTES;
        kernel->unrecorded |= instruction.unrecorded;
        if (!instruction.operation)
            continue;
        struct rt_site site = {
            .kernel = kernel->id,
            .key = site_of_pc(pc - function->value + at),
            .operation = instruction.operation,
            .space = instruction.space,
            .scope = instruction.scope,
            .frame = write_site_frames(code, function, &routine, at),
            .flags =
                instruction.flags | grid_flags(is_kernel ? waits->facts[i] : waits->in_callees),
        };
        output_record(&(struct rt_record){RT_RECORD_SITE, .site = site});
    }
}

static void write_function(const struct loaded_code *code, const struct code *decoded,
                           const struct grid_waits *waits, struct rt_kernel *kernel) {
    const struct symbol *function = &decoded->function;
    if (strcmp(function->name, kernel->name) != 0 &&
        (strstr(function->name, "LaunchDevice") || strstr(function->name, "cudaGraphLaunch")))
        kernel->unrecorded |= RT_UNRECORDED_CHILD_LAUNCH;
    uint64_t pc = 0;
    if (function->section == SHN_UNDEF)
        return;
    if (waits->facts && code->find_pc(code->module, function->name, &pc))
        write_sites(code, decoded, pc, waits, kernel);
    else
        kernel->unrecorded |= RT_UNRECORDED_CODE;
}

/* `reached` marks the kernel, which is the symbol `entry`, and its callees. */
static void write_functions(const struct loaded_code *code, size_t entry, const bool *reached,
                            struct rt_kernel *kernel) {
    size_t count = code->cubin->symbol_count;
    struct code *decoded = allocate_or_fail(count, sizeof *decoded);
    if (!decoded) {
        kernel->unrecorded |= RT_UNRECORDED_CODE;
        return;
    }
    for (size_t i = 0; i < count; i++)
        if (reached[i])
            decoded[i] = decode_function(code->cubin, i);
    struct grid_waits waits = find_grid_waits(decoded, count, entry);
    for (size_t i = 0; i < count; i++) {
        if (reached[i])
            write_function(code, &decoded[i], &waits, kernel);
        free(decoded[i].instructions);
    }
    free(waits.facts);
    free(decoded);
}

static void write_variable(void *kernel, const char *name, uint64_t offset, uint64_t size) {
    struct rt_variable variable = {((const struct rt_kernel *)kernel)->id, name, RT_SPACE_SHARED,
                                   offset, size};
    output_record(&(struct rt_record){RT_RECORD_VARIABLE, .variable = variable});
}

/* The kernel's record comes last, so a trace that has it has the whole table. */
void write_kernel(const struct loaded_code *code, uint64_t id, const char *name) {
    struct rt_kernel kernel = {.id = id, .name = name, .engine = RT_ENGINE_BINARY};
    size_t entry = code->cubin ? cubin_find_function(code->cubin, name) : 0;
    bool *reached = entry ? allocate_or_fail(code->cubin->symbol_count, sizeof *reached) : NULL;
    if (reached) {
        cubin_mark_callees(code->cubin, entry, reached);
        write_functions(code, entry, reached, &kernel);
        measure_shared_memory(code->cubin, &kernel);
        visit_shared_variables(code->cubin, name, write_variable, &kernel);
        free(reached);
    } else {
        kernel.unrecorded = RT_UNRECORDED_CODE;
    }
    output_record(&(struct rt_record){RT_RECORD_KERNEL, .kernel = kernel});
}
