#include "recorder/inject/symbols.h"

#include "recorder/inject/frames.h"
#include "recorder/inject/functions.h"
#include "recorder/inject/output.h"
#include "recorder/settings.h"
#include "support/text.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Its strings belong to `process`, which never drops a module. */
struct description {
    uint64_t address;
    const char *module;
    uint64_t offset; /* In its function, or in the module where that is unknown. */
    size_t count;
    struct source_place places[];
};

static Dwfl *process;
static void *descriptions;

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

static bool is_plumbing(const char *module) {
    static const char *const prefixes[] = {"libcuda.so", "libsanitizer-", INJECTED_LIBRARY};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(module, prefixes[i]))
            return true;
    return false;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
    return value;
}

static const char *function_of(Dwarf_Die *die) {
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
    return name ? name : dwarf_diename(die);
}

/* places[0] is known. Adds the call site of each function that is inlined there. */
static size_t add_inlined_calls(Dwfl_Module *module, uint64_t address,
                                struct source_place *places) {
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, &bias);
    Dwarf_Files *files = NULL;
    Dwarf_Die *innermost = NULL;
    Dwarf_Die *scopes = NULL;
    int scope_count = 0;
    if (unit && dwarf_getsrcfiles(unit, &files, NULL) == 0 &&
        dwarf_getscopes(unit, address - bias, &innermost) > 0)
        scope_count = dwarf_getscopes_die(innermost, &scopes);
    size_t count = 1;
    for (int i = 0; i < scope_count && count < MAX_INLINE_DEPTH; i++) {
        if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
            continue;
        places[count - 1].function = function_of(&scopes[i]);
        places[count++] = (struct source_place){
            .file = dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL),
            .line = number_of(&scopes[i], DW_AT_call_line),
        };
    }
    free(scopes);
    free(innermost);
    return count;
}

static size_t find_places(Dwfl_Module *module, uint64_t address, struct source_place *places,
                          uint64_t *offset) {
    int line = 0;
    Dwfl_Line *row = dwfl_module_getsrc(module, address);
    places[0] = (struct source_place){.file = dwfl_lineinfo(row, NULL, &line, NULL, NULL, NULL)};
    places[0].line = (uint64_t)line;
    size_t count = row ? add_inlined_calls(module, address, places) : 1;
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
    size_t count = module && !is_plumbing(name) ? find_places(module, address, places, &offset) : 0;
    struct description *description =
        allocate_or_fail(1, sizeof *description + count * sizeof *places);
    if (description) {
        *description = (struct description){address, name, offset, count};
        memcpy(description->places, places, count * sizeof *places);
    }
    return description;
}

static int compare_addresses(const void *left, const void *right) {
    return memcmp(left, right, sizeof(uint64_t));
}

uint64_t write_host_frames(uint64_t address, uint64_t caller) {
    struct description **known = tfind(&address, &descriptions, compare_addresses);
    struct description *at = known ? *known : describe(address);
    if (!at)
        return caller;
    caller = write_frames(at->places, at->count, at->module, at->offset, caller);
    if (!known && !tsearch(at, &descriptions, compare_addresses))
        free(at);
    return caller;
}
