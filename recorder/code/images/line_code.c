/* .nv_debug_line_sass is a DWARF line table whose lines are those of the PTX. libdw knows sections
 * only by name, so a copy of the cubin gets it in the place of .debug_line. */
#include "recorder/code/images/line_code.h"

#include "recorder/code/cubin/instruction.h"
#include "recorder/code/cubin/lines.h"

#include <stdlib.h>
#include <string.h>

/* In the table of names, which serves their relocations too. */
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

static void note_section(const struct cubin *cubin, const struct line_table *table, size_t section,
                         struct code_position *positions, size_t line_count) {
    const Elf_Data *code = cubin_section_data(cubin, section);
    size_t size = code && code->d_buf ? code->d_size : 0;
    for (size_t offset = 0; offset + INSTRUCTION_BYTES <= size; offset += INSTRUCTION_BYTES) {
        struct source_place place;
        if (!lines_lookup(table, section, offset, &place, 1) || place.line - 1 >= line_count)
            continue;
        struct code_position *position = &positions[place.line - 1];
        const uint8_t *instruction = (const uint8_t *)code->d_buf + offset;
        bool is_site = decode_instruction(instruction, cubin->architecture).operation != 0;
        if (!position->section || (is_site && !position->is_site))
            *position = (struct code_position){section, offset, is_site};
    }
}

struct code_position *find_code_of_lines(const void *image, size_t size, size_t line_count) {
    struct cubin *cubin = cubin_open(image, size);
    if (!cubin)
        return NULL;
    rename_sections(cubin);
    struct line_table *table = lines_open(cubin);
    struct code_position *positions = calloc(line_count + 1, sizeof *positions);
    for (Elf_Scn *section = NULL;
         table && positions && (section = elf_nextscn(cubin->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
            note_section(cubin, table, elf_ndxscn(section), positions, line_count);
    }
    lines_close(table);
    cubin_close(cubin);
    return positions;
}
