#include "recorder/engines/kernel_tables.h"

#include "recorder/abi/state.h"
#include "recorder/code/cubin/analyses.h"
#include "recorder/code/cubin/cubin.h"
#include "recorder/code/cubin/disassembly.h"
#include "recorder/code/rewrite/probe_tasks.h"
#include "recorder/output/frames.h"
#include "recorder/output/output.h"
#include "recorder/transport/probes/probing.h"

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

static void write_site(const struct loaded_code *code, const struct symbol *function,
                       struct symbol *routine, uint64_t offset, struct rt_site site) {
    struct source_place places[MAX_INLINE_DEPTH];
    size_t count = lines_lookup(code->lines, function->section, offset, places, COUNT_OF(places));
    if (count == 0) {
        places[count++] = (struct source_place){.function = function->name};
    } else {
        if (offset - routine->value >= routine->size)
            *routine = routine_at(code->cubin, function, offset);
        places[count - 1].function = routine->name;
    }
    site.frame = write_frames(places, count, NULL, offset, 0);
    struct place_finder finder = {offset};
    for (size_t i = 0; probe_tasks() && i < count; i++)
        consider_place(&finder, places[i].file, places[i].line);
    register_probed_site(&site, finder.number);
    output_record(&(struct rt_record){RT_RECORD_SITE, .site = site});
}

static void write_sites(const struct loaded_code *code, const struct code *decoded,
                        const struct grid_waits *waits, struct rt_kernel *kernel) {
    const struct symbol *function = &decoded->function;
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
            .key = site_of_pc(decoded->pc + at),
            .operation = instruction.operation,
            .space = instruction.space,
            .scope = instruction.scope,
            .flags =
                instruction.flags | grid_flags(is_kernel ? waits->facts[i] : waits->in_callees),
        };
        write_site(code, function, &routine, at, site);
    }
}

/* The result is empty for a function of the driver's, and for one that cannot be read. */
static struct code read_function(const struct loaded_code *code, size_t symbol,
                                 struct rt_kernel *kernel) {
    struct code decoded = decode_function(code->cubin, symbol);
    const struct symbol *function = &decoded.function;
    if (strcmp(function->name, kernel->name) != 0 &&
        (strstr(function->name, "LaunchDevice") || strstr(function->name, "cudaGraphLaunch")))
        kernel->unrecorded |= RT_UNRECORDED_CHILD_LAUNCH;
    if (decoded.instructions && code->find_pc(code->module, function->name, &decoded.pc)) {
        decoded.pc -= function->value;
        mark_polls(&decoded);
    } else if (function->section != SHN_UNDEF) {
        kernel->unrecorded |= RT_UNRECORDED_CODE;
        decoded.count = 0;
    }
    return decoded;
}

static uint32_t keep_annotations(const struct loaded_code *code, const struct code *functions,
                                 size_t entry, struct rt_kernel *kernel) {
    struct kernel_graph graph;
    struct kernel_annotations annotations = {NULL, RT_UNRECORDED_CODE};
    if (build_kernel_graph(&graph, functions, code->cubin->symbol_count, entry))
        annotations = annotate_kernel(&graph);
    uint32_t table = annotations.table ? code->keep_table(code->tables, annotations.table) : 0;
    kernel->unrecorded |=
        annotations.unrecorded | (annotations.table && !table ? RT_UNRECORDED_FENCE : 0);
    free(annotations.table);
    release_kernel_graph(&graph);
    return table;
}

/* `reached` marks the kernel, which is the symbol `entry`, and its callees. */
static uint32_t write_functions(const struct loaded_code *code, size_t entry, const bool *reached,
                                struct rt_kernel *kernel) {
    size_t count = code->cubin->symbol_count;
    struct code *decoded = allocate_or_fail(count, sizeof *decoded);
    if (!decoded) {
        kernel->unrecorded |= RT_UNRECORDED_CODE;
        return 0;
    }
    for (size_t i = 0; i < count; i++)
        if (reached[i])
            decoded[i] = read_function(code, i, kernel);
    uint32_t table = keep_annotations(code, decoded, entry, kernel);
    struct grid_waits waits = find_grid_waits(decoded, count, entry);
    kernel->unrecorded |= waits.facts ? 0 : RT_UNRECORDED_CODE;
    for (size_t i = 0; i < count; i++) {
        if (decoded[i].count && waits.facts)
            write_sites(code, &decoded[i], &waits, kernel);
        free(decoded[i].instructions);
    }
    free(waits.facts);
    free(decoded);
    return table;
}

static void write_variable(void *kernel, const char *name, uint64_t offset, uint64_t size) {
    struct rt_variable variable = {((const struct rt_kernel *)kernel)->id, name, RT_SPACE_SHARED,
                                   offset, size};
    output_record(&(struct rt_record){RT_RECORD_VARIABLE, .variable = variable});
}

void write_shared_memory(const struct cubin *cubin, struct rt_kernel *kernel) {
    measure_shared_memory(cubin, kernel);
    visit_shared_variables(cubin, kernel->name, write_variable, kernel);
}

/* The kernel's record comes last, so a trace that has it has the whole table. */
uint32_t write_binary_kernel(const struct loaded_code *code, uint64_t id, const char *name,
                             const char *engine_reason) {
    struct rt_kernel kernel = {
        .id = id, .name = name, .engine = RT_ENGINE_BINARY, .engine_reason = engine_reason};
    size_t entry = code->cubin ? cubin_find_function(code->cubin, name) : 0;
    bool *reached = entry ? allocate_or_fail(code->cubin->symbol_count, sizeof *reached) : NULL;
    uint32_t table = 0;
    if (reached) {
        cubin_mark_callees(code->cubin, entry, reached);
        table = write_functions(code, entry, reached, &kernel);
        write_shared_memory(code->cubin, &kernel);
        free(reached);
    } else {
        kernel.unrecorded = RT_UNRECORDED_CODE;
    }
    output_record(&(struct rt_record){RT_RECORD_KERNEL, .kernel = kernel});
    return table;
}
