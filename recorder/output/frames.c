#include "recorder/output/frames.h"

#include "format/python_frames.h"
#include "recorder/config/settings.h"
#include "recorder/output/inlined_calls.h"
#include "recorder/output/output.h"
#include "recorder/output/sources.h"
#include "support/map.h"
#include "support/text.h"
#include "support/vector.h"

#include <elfutils/libdwfl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static atomic_uint_fast64_t last_id;

uint64_t write_frames(const struct source_place *places, size_t count, const char *module,
                      uint64_t offset, uint64_t caller) {
    while (count-- > 0) {
        const struct source_place *place = &places[count];
        struct rt_frame frame = {
            .id = ++last_id,
            .caller = caller,
            .function = place->function,
            .file = place->file,
            .line = place->line,
            .module = module,
            .offset = offset,
        };
        if (!module || !place->file || !is_python_frame(&frame) ||
            !is_installed_python(place->file))
            add_source(&frame, place->file_size);
        output_record(&(struct rt_record){RT_RECORD_FRAME, .frame = frame});
        caller = frame.id;
    }
    return caller;
}

struct host_function {
    uint64_t start, size;
    const char *name;
    size_t symbol;
};

/* A module's functions by address, kept in its user data. libdw would search all symbols for each
 * address, and a large library has hundreds of thousands. */
struct function_table {
    size_t count;
    struct host_function functions[];
};

/* Of several names for one function the last counts, since global symbols follow local ones. */
static int compare_functions(const void *left, const void *right) {
    const struct host_function *a = left;
    const struct host_function *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->symbol, b->symbol);
}

static struct function_table *read_table(Dwfl_Module *module) {
    int symbols = dwfl_module_getsymtab(module);
    struct function_table *table = allocate_or_fail(
        1, sizeof *table + (symbols > 0 ? (size_t)symbols : 0) * sizeof *table->functions);
    for (int i = 0; table && i < symbols; i++) {
        GElf_Sym symbol;
        GElf_Addr start = 0;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &start, NULL, NULL, NULL);
        if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
            symbol.st_size > 0)
            table->functions[table->count++] =
                (struct host_function){start, symbol.st_size, name, (size_t)i};
    }
    if (table)
        qsort(table->functions, table->count, sizeof *table->functions, compare_functions);
    return table;
}

static const struct host_function *find_host_function(Dwfl_Module *module, uint64_t address) {
    void **kept = NULL;
    dwfl_module_info(module, &kept, NULL, NULL, NULL, NULL, NULL, NULL);
    if (!*kept)
        *kept = read_table(module);
    const struct function_table *table = *kept;
    size_t low = 0;
    SKIP_WHILE(low, table ? table->count : 0, table->functions[low].start <= address);
    const struct host_function *last = low ? &table->functions[low - 1] : NULL;
    return last && address - last->start < last->size ? last : NULL;
}

/* Its strings belong to `process`, which never drops a module. */
struct description {
    const char *module;
    uint64_t offset; /* In its function, or in the module where that is unknown. */
    size_t count;
    struct source_place places[];
};

static Dwfl *process;
static struct map descriptions; /* By their addresses. */

static Dwfl_Module *find_module(uint64_t address) {
    /* The standard search for debug files would ask servers, from inside the user's program. */
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = dwfl_build_id_find_debuginfo};
    if (!process)
        process = dwfl_begin(&callbacks);
    Dwfl_Module *module = process ? dwfl_addrmodule(process, address) : NULL;
    Dwarf_Addr end = 0;
    dwfl_module_info(module, NULL, NULL, &end, NULL, NULL, NULL, NULL);
    if (address < end || !process)
        return module;
    dwfl_report_begin_add(process);
    dwfl_linux_proc_report(process, getpid());
    dwfl_report_end(process, NULL, NULL);
    return dwfl_addrmodule(process, address);
}

static bool is_driver_or_recorder(const char *module) {
    static const char *const prefixes[] = {"libcuda.so", "libsanitizer-", INJECTED_LIBRARY,
                                           PRELOADED_LIBRARY, NVTX_LIBRARY};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(module, prefixes[i]))
            return true;
    return false;
}

/* libdw gives a unit the gaps between its ranges too, where code without line info lies. */
static size_t find_places(Dwfl_Module *module, uint64_t address, struct source_place *places,
                          uint64_t *offset) {
    int line = 0;
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, &bias);
    Dwfl_Line *row =
        unit && dwarf_haspc(unit, address - bias) > 0 ? dwfl_module_getsrc(module, address) : NULL;
    places[0] = (struct source_place){.file = dwfl_lineinfo(row, NULL, &line, NULL, NULL, NULL)};
    places[0].line = (uint64_t)line;
    size_t count = row ? add_inlined_calls(unit, address - bias, places) : 1;
    const struct host_function *function = find_host_function(module, address);
    if (function) {
        places[count - 1].function = function->name;
        *offset = address - function->start;
    }
    return count;
}

static struct description *describe(uint64_t address) {
    Dwfl_Module *module = find_module(address);
    Dwarf_Addr start = 0;
    const char *path = dwfl_module_info(module, NULL, &start, NULL, NULL, NULL, NULL, NULL);
    const char *name = path ? basename(path) : "";
    struct source_place places[MAX_INLINE_DEPTH];
    uint64_t offset = address - start;
    size_t count =
        module && !is_driver_or_recorder(name) ? find_places(module, address, places, &offset) : 0;
    struct description *description =
        allocate_or_fail(1, sizeof *description + count * sizeof *places);
    if (description) {
        *description = (struct description){name, offset, count};
        memcpy(description->places, places, count * sizeof *places);
    }
    return description;
}

/* NULL if memory runs out. */
static const struct description *description_of(uint64_t address) {
    struct description *description = map_get_item(&descriptions, address);
    if (description || !(description = describe(address)) ||
        map_try_put_item(&descriptions, address, description))
        return description;
    free(description);
    report_out_of_memory();
    return NULL;
}

struct host_code find_host_code(uint64_t address) {
    const struct description *at = description_of(address);
    return (struct host_code){at ? at->module : "",
                              at && at->count ? at->places[at->count - 1].function : NULL};
}

uint64_t write_host_frames(uint64_t address, uint64_t caller) {
    const struct description *at = description_of(address);
    return at ? write_frames(at->places, at->count, at->module, at->offset, caller) : caller;
}
