#include "recorder/profile/command/command.h"

#include "recorder/code/cubin/lines.h"
#include "support/paths.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

#define CODE_SECTION ".text."

enum {
    DEEPEST_INLINING = 64,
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

static bool accesses_memory(const struct instruction *instruction) {
    return !(instruction->flags & RT_SITE_MATRIX) &&
           (instruction->space != RT_SPACE_NONE ||
            instruction->unrecorded & RT_UNRECORDED_BULK_COPY);
}

static bool synchronizes(const struct instruction *instruction) {
    return !(instruction->flags & RT_SITE_MATRIX) && !accesses_memory(instruction) &&
           (instruction->operation == RT_OP_BARRIER || instruction->operation == RT_OP_SYNCWARP ||
            instruction->releases || instruction->traits & (TRAIT_SYNCHRONIZES | TRAIT_CALLS_BACK));
}

/* A warp that waits for a load or at a barrier is sampled at a later instruction, so such stalls
 * count by their reason, and the other samples by the kind of their instruction. */
static bool move_to_line(struct profiled_kernel *kernel, struct pc_samples *pc,
                         struct source_place place, const struct instruction *instruction) {
    struct source_line *line =
        line_at(kernel, place.file ? place.file : "", place.file ? place.line : 0);
    if (!line)
        return false;
    uint64_t own = pc->samples - pc->for_memory - pc->for_barriers;
    line->samples += pc->samples;
    line->at_memory += pc->for_memory + (accesses_memory(instruction) ? own : 0);
    line->at_barriers += pc->for_barriers + (synchronizes(instruction) ? own : 0);
    kernel->samples += pc->samples;
    *pc = (struct pc_samples){0};
    return true;
}

static bool attribute_function(struct sampled_module *module, struct profiled_kernel *kernel,
                               size_t symbol) {
    struct code code = decode_function(module->cubin, symbol);
    if (!code.instructions)
        return true;
    if (kernel->pcs.count && !module->has_opened_lines) {
        module->lines = lines_open(module->cubin);
        module->has_opened_lines = true;
    }
    bool is_done = true;
    FOR_EACH (pc, kernel->pcs) {
        uint64_t index = pc->offset / INSTRUCTION_BYTES;
        if (pc->cubin == module->checksum && pc->samples && index < code.count)
            is_done &= move_to_line(kernel, pc, place_of(module, code.function.section, pc->offset),
                                    &code.instructions[index]);
    }
    free(code.instructions);
    return is_done;
}

/* For a copy of a callee in its caller's section. */
static bool move_to_caller(const struct sampled_module *module, const struct symbol *symbol) {
    const char *section = cubin_section_name(module->cubin, symbol->section);
    if (!starts_with(section, CODE_SECTION))
        return true;
    struct profiled_kernel *caller = kernel_named(module->profile, section + strlen(CODE_SECTION));
    /* Only now, since adding the caller may move the callee. */
    struct profiled_kernel *callee = find_profiled_kernel(module->profile, symbol->name);
    FOR_EACH (pc, callee->pcs) {
        if (pc->cubin != module->checksum || caller == callee)
            continue;
        pc->offset += symbol->value;
        if (!caller || !add_samples(caller, pc))
            return false;
        *pc = (struct pc_samples){0};
    }
    return true;
}

static bool attribute_functions(struct sampled_module *module, bool copies) {
    for (size_t i = 1; i < module->cubin->symbol_count; i++) {
        struct symbol symbol = cubin_symbol(module->cubin, i);
        struct profiled_kernel *kernel =
            symbol.type == STT_FUNC && (symbol.name[0] == '$') == copies
                ? find_profiled_kernel(module->profile, symbol.name)
                : NULL;
        if (kernel &&
            !(copies ? move_to_caller(module, &symbol) : attribute_function(module, kernel, i)))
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
    FOR_EACH (kernel, profile->kernels) {
        FOR_EACH (pc, kernel->pcs)
            if (pc->samples &&
                !move_to_line(kernel, pc, (struct source_place){0}, &(struct instruction){0}))
                return false;
        RELEASE(kernel->pcs);
        map_release(&kernel->pc_numbers);
    }
    return true;
}
