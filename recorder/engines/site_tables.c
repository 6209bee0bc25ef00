#include "recorder/engines/kernel_tables.h"

#include "recorder/abi/state.h"
#include "recorder/code/cubin/analyses.h"
#include "recorder/code/cubin/cubin.h"
#include "recorder/code/cubin/disassembly.h"
#include "recorder/code/cubin/lowering/kernel_dependence.h"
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

/* Gives the site its frame, and returns the number of its place for the probes. */
static uint32_t locate_site(const struct loaded_code *code, const struct symbol *function,
                            struct symbol *routine, uint64_t offset, struct rt_site *site) {
    struct source_place places[MAX_INLINE_DEPTH];
    size_t count = lines_lookup(code->lines, function->section, offset, places, COUNT_OF(places));
    if (count == 0) {
        places[count++] = (struct source_place){.function = function->name};
    } else {
        if (offset - routine->value >= routine->size)
            *routine = routine_at(code->cubin, function, offset);
        places[count - 1].function = routine->name;
    }
    site->frame = write_frames(places, count, NULL, offset, 0);
    struct place_finder finder = {offset};
    for (size_t i = 0; probe_tasks() && i < count; i++)
        consider_place(&finder, places[i].file, places[i].line);
    return finder.number;
}

void write_constant_site(struct rt_site site) {
    site.operation = RT_OP_LOAD;
    site.space = RT_SPACE_GLOBAL;
    output_record(&(struct rt_record){RT_RECORD_SITE, .site = site});
}

void write_constant_read(const struct loaded_code *code, struct rt_site site, size_t symbol,
                         struct rt_constant_read read) {
    if (!code->addresses || !code->addresses[symbol])
        return;
    read.kernel = site.kernel;
    read.site = site.key;
    read.address += code->addresses[symbol];
    read.flags |= read.size ? 0U : RT_CONSTANT_INDEXED;
    read.size = read.size ? read.size : cubin_symbol(code->cubin, symbol).size;
    output_record(&(struct rt_record){RT_RECORD_CONSTANT_READ, .constant_read = read});
}

/* For the accesses of a function that have no events. */
struct silent_sites {
    const struct loaded_code *code;
    const struct code *function;
    const struct grid_waits *waits; /* Without facts for a callee. */
    uint64_t kernel;
    struct symbol routine;
    size_t last; /* 1 + the instruction that was visited last. */
};

static struct rt_site silent_site(struct silent_sites *sites, size_t instruction) {
    const struct code *function = sites->function;
    struct rt_site site = {sites->kernel,
                           site_of_pc(function->pc + instruction * INSTRUCTION_BYTES)};
    locate_site(sites->code, &function->function, &sites->routine, instruction * INSTRUCTION_BYTES,
                &site);
    return site;
}

static void write_read(void *context, size_t instruction, size_t variable,
                       struct rt_constant_read read) {
    struct silent_sites *sites = context;
    struct rt_site site = silent_site(sites, instruction);
    if (sites->last != instruction + 1)
        write_constant_site(site);
    sites->last = instruction + 1;
    write_constant_read(sites->code, site, variable, read);
}

static void write_tensor_use(void *context, size_t instruction, struct rt_tensor_use use,
                             bool is_indexed) {
    struct silent_sites *sites = context;
    struct rt_site site = silent_site(sites, instruction);
    site.operation = RT_OP_ASYNC_COPY;
    site.space = RT_SPACE_GENERIC;
    site.scope = use.action == RT_TENSOR_REDUCE ? RT_SCOPE_DEVICE : RT_SCOPE_WEAK;
    site.flags = grid_flags(sites->waits->facts ? sites->waits->facts[instruction]
                                                : sites->waits->in_callees);
    if (sites->last != instruction + 1)
        output_record(&(struct rt_record){RT_RECORD_SITE, .site = site});
    sites->last = instruction + 1;
    use.kernel = site.kernel;
    use.site = site.key;
    output_record(&(struct rt_record){RT_RECORD_TENSOR_USE, .tensor_use = use});
    tensor_map_offsets *offsets = sites->code->tensor_maps;
    if (!offsets || !use.parameter)
        return;
    struct tensor_map_offset offset = {(uint32_t)use.parameter - 1, is_indexed};
    FOR_EACH (known, *offsets) {
        if (known->bytes == offset.bytes) {
            known->is_indexed |= is_indexed;
            return;
        }
    }
    if (!TRY_PUSH(*offsets, offset))
        report_out_of_memory();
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
            .value = instruction.value,
            .pointer = instruction.pointer,
        };
        register_probed_site(&site, locate_site(code, function, &routine, at, &site));
        output_record(&(struct rt_record){RT_RECORD_SITE, .site = site});
    }
    struct grid_waits own = {is_kernel ? waits->facts : NULL, waits->in_callees};
    visit_constant_reads(decoded, write_read,
                         &(struct silent_sites){code, decoded, &own, kernel->id});
    visit_tensor_uses(decoded, write_tensor_use,
                      &(struct silent_sites){code, decoded, &own, kernel->id});
}

/* The keys lie above those of a rewritten module's sites. */
void write_tensor_uses(const struct loaded_code *code, const struct rt_kernel *kernel) {
    struct code decoded =
        decode_function(code->cubin, cubin_find_function(code->cubin, kernel->name));
    struct grid_waits waits =
        decoded.count ? find_grid_waits(&decoded, 1, 0) : (struct grid_waits){0};
    decoded.pc = (UINT64_C(1) << 31) * INSTRUCTION_BYTES;
    visit_tensor_uses(&decoded, write_tensor_use,
                      &(struct silent_sites){code, &decoded, &waits, kernel->id});
    free(waits.facts);
    free(decoded.instructions);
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
        find_modifiers(&decoded);
        find_descriptors(&decoded);
        find_stored_values(&decoded);
        consult_ptx(code->ptx, &decoded);
    } else if (function->section != SHN_UNDEF) {
        kernel->unrecorded |= RT_UNRECORDED_CODE;
        decoded.count = 0;
    }
    return decoded;
}

/* Returns the number of the kernel's annotation table, or 0. */
static uint32_t analyze_graph(const struct loaded_code *code, const struct code *functions,
                              size_t entry, struct rt_kernel *kernel) {
    struct kernel_graph graph;
    struct kernel_annotations annotations = {NULL, RT_UNRECORDED_CODE};
    if (build_kernel_graph(&graph, functions, code->cubin->symbol_count, entry))
        annotations = annotate_kernel(&graph);
    uint32_t table = annotations.table ? code->keep_table(code->tables, annotations.table) : 0;
    kernel->unrecorded |=
        annotations.unrecorded | (annotations.table && !table ? RT_UNRECORDED_FENCE : 0);
    free(annotations.table);
    if (code->dependence && graph.graph &&
        !(kernel->unrecorded & (RT_UNRECORDED_CODE | RT_UNRECORDED_CHILD_LAUNCH)))
        *code->dependence = find_kernel_dependence(&graph, functions, entry, code->is_from_library,
                                                   code->first_launch, code->variants);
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
    uint32_t table = analyze_graph(code, decoded, entry, kernel);
    struct grid_waits waits = find_grid_waits(decoded, count, entry);
    kernel->unrecorded |= waits.facts ? 0 : RT_UNRECORDED_CODE;
    kernel->flags = waits.facts ? waits.kernel_flags : 0;
    for (size_t i = 0; i < count; i++) {
        if (decoded[i].count && waits.facts)
            write_sites(code, &decoded[i], &waits, kernel);
        free(decoded[i].instructions);
    }
    free(waits.facts);
    free(decoded);
    return table;
}

void write_shared_variable(void *kernel, const char *name, uint64_t offset, uint64_t size) {
    struct rt_variable variable = {((const struct rt_kernel *)kernel)->id, name, RT_SPACE_SHARED,
                                   offset, size};
    output_record(&(struct rt_record){RT_RECORD_VARIABLE, .variable = variable});
}

void write_shared_memory(const struct cubin *cubin, struct rt_kernel *kernel) {
    measure_shared_memory(cubin, kernel);
    visit_shared_variables(cubin, kernel->name, write_shared_variable, kernel);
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
