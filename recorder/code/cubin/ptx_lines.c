#include "recorder/code/cubin/ptx_lines.h"

#include <stdlib.h>
#include <string.h>

/* .nv_debug_line_sass is a DWARF line table whose lines are those of the PTX. libdw knows sections
 * only by name, so a copy of the cubin gets it in the place of .debug_line. */
static void rename_sections(struct cubin *cubin) {
    static const char wanted[] = ".nv_debug_line_sass";
    static const char known[] = ".debug_line";
    Elf_Data *names = cubin_section_data(cubin, cubin->section_names);
    if (!names || !names->d_buf)
        return;
    char *end = (char *)names->d_buf + names->d_size;
    for (char *at = names->d_buf; (at = memmem(at, (size_t)(end - at), known, sizeof known));)
        *at = '_';
    for (char *at = names->d_buf; (at = memmem(at, (size_t)(end - at), wanted, sizeof wanted));)
        memcpy(at, known, sizeof known);
}

static bool split_lines(struct ptx_lines *ptx, const Elf_Data *section) {
    const char *start = section ? section->d_buf : NULL;
    const char *last = start ? memrchr(start, 0, section->d_size) : NULL;
    for (const char *line = start; last && line <= last; line += strlen(line) + 1)
        ptx->count++;
    ptx->lines = ptx->count ? calloc(ptx->count, sizeof *ptx->lines) : NULL;
    const char **next = ptx->lines;
    for (const char *line = start; next && last && line <= last; line += strlen(line) + 1)
        *next++ = line;
    return ptx->lines != NULL;
}

bool ptx_lines_open(struct ptx_lines *ptx, const struct cubin *cubin) {
    size_t size = 0;
    *ptx = (struct ptx_lines){0};
    if (!cubin_named_data(cubin, PTX_SECTION, "") || !elf_rawfile(cubin->elf, &size) ||
        !(ptx->copy = cubin_open(cubin->image, size)) ||
        !split_lines(ptx, cubin_named_data(ptx->copy, PTX_SECTION, "")))
        return false;
    rename_sections(ptx->copy);
    ptx->table = lines_open(ptx->copy);
    return true;
}

void ptx_lines_close(struct ptx_lines *ptx) {
    lines_close(ptx->table);
    cubin_close(ptx->copy);
    free(ptx->lines);
}

size_t ptx_line_of(const struct ptx_lines *ptx, size_t section, uint64_t offset) {
    struct source_place place;
    return lines_lookup(ptx->table, section, offset, &place, 1) && place.line - 1 < ptx->count
               ? place.line - 1
               : ptx->count;
}
