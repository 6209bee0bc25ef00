#include "recorder/profile/command/attribution.h"

#include "recorder/code/cubin/lines.h"
#include "recorder/profile/command/census.h"
#include "support/paths.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

#define CODE_SECTION ".text."

enum {
    DEEPEST_INLINING = 64,
    MEMORY_KINDS = 1 << GLOBAL_ACCESS | 1 << SHARED_ACCESS,
};

struct sampled_module {
    struct profile *profile;
    uint64_t checksum;
    struct cubin *cubin;
    struct line_table *lines;
    bool has_opened_lines;
};

/* As in reports: the innermost place outside the toolkit and the system. */
static struct source_place place_of(const struct sampled_module *module, size_t section,
                                    uint64_t offset) {
    struct source_place places[DEEPEST_INLINING] = {0};
    size_t count = lines_lookup(module->lines, section, offset, places, DEEPEST_INLINING);
    for (size_t i = 0; i < count; i++)
        if (places[i].file && !is_system_source(places[i].file))
            return places[i];
    return places[0];
}

/* A warp that waits for a load or at a barrier is sampled at a later instruction. */
static bool move_to_line(struct profiled_kernel *kernel, struct spot *spot,
                         struct source_place place, unsigned kinds) {
    struct source_line *line =
        line_at(&kernel->lines, place.file ? place.file : "", place.file ? place.line : 0);
    if (!line)
        return false;
    uint64_t own = spot->samples - spot->for_memory - spot->for_barriers;
    line->samples += spot->samples;
    line->at_memory += spot->for_memory + (kinds & MEMORY_KINDS ? own : 0);
    line->at_barriers += spot->for_barriers + (kinds & 1 << SYNCHRONIZATION ? own : 0);
    kernel->samples += spot->samples;
    kernel->busy += spot->busy;
    kernel->issued += spot->issued;
    *spot = (struct spot){spot->link};
    return true;
}

static bool attribute_function(struct sampled_module *module, struct profiled_kernel *kernel,
                               size_t symbol) {
    struct code code = decode_function(module->cubin, symbol);
    if (!code.instructions)
        return true;
    if (kernel->spots.count && !module->has_opened_lines) {
        module->lines = lines_open(module->cubin);
        module->has_opened_lines = true;
    }
    bool is_done = take_census(kernel, &code, module->checksum, module->profile->interval_cycles);
    FOR_EACH_VALUE (struct spot, spot, kernel->spots) {
        uint64_t index = spot->offset / INSTRUCTION_BYTES;
        if (spot->cubin == module->checksum && spot->samples && index < code.count)
            is_done &=
                move_to_line(kernel, spot, place_of(module, code.function.section, spot->offset),
                             kinds_of_instruction(&code.instructions[index]));
    }
    free(code.instructions);
    return is_done;
}

/* For a copy of a callee in its caller's section. */
static bool move_to_caller(const struct sampled_module *module, struct profiled_kernel *callee,
                           const struct symbol *symbol) {
    const char *section = cubin_section_name(module->cubin, symbol->section);
    if (!starts_with(section, CODE_SECTION))
        return true;
    struct profiled_kernel *caller = kernel_named(module->profile, section + strlen(CODE_SECTION));
    FOR_EACH_VALUE (struct spot, spot, callee->spots) {
        if (spot->cubin != module->checksum || caller == callee)
            continue;
        spot->offset += symbol->value;
        if (!caller || !add_samples(caller, spot))
            return false;
        *spot = (struct spot){spot->link};
    }
    return true;
}

static bool attribute_functions(struct sampled_module *module, bool copies) {
    for (size_t i = 1; i < module->cubin->symbol_count; i++) {
        struct symbol symbol = cubin_symbol(module->cubin, i);
        struct profiled_kernel *kernel =
            symbol.type == STT_FUNC && (symbol.name[0] == '$') == copies
                ? table_find(&module->profile->kernels, key_of_kernel(symbol.name))
                : NULL;
        if (kernel && !(copies ? move_to_caller(module, kernel, &symbol)
                               : attribute_function(module, kernel, i)))
            return false;
    }
    return true;
}

bool attribute_to_cubin(struct profile *profile, uint64_t checksum, const void *image,
                        size_t size) {
    struct sampled_module module = {profile, checksum, cubin_open(image, size)};
    bool is_done = !module.cubin ||
                   (attribute_functions(&module, true) && attribute_functions(&module, false));
    lines_close(module.lines);
    cubin_close(module.cubin);
    return is_done;
}

bool attribute_the_rest(struct profile *profile) {
    FOR_EACH_VALUE (struct profiled_kernel, kernel, profile->kernels) {
        FOR_EACH_VALUE (struct spot, spot, kernel->spots)
            if (spot->samples && !move_to_line(kernel, spot, (struct source_place){0}, 0))
                return false;
        table_release(&kernel->spots);
    }
    return true;
}
