#include "recorder/code/cubin/disassembly.h"

#include <stdlib.h>

struct code decode_function(const struct cubin *cubin, size_t function) {
    struct symbol symbol = cubin_symbol(cubin, function);
    const Elf_Data *text = cubin_section_data(cubin, symbol.section);
    if (!text || !text->d_buf)
        return (struct code){cubin, symbol};
    const uint8_t *bytes = text->d_buf;
    size_t count = text->d_size / INSTRUCTION_BYTES;
    /* No thread runs these, or it would run off the end. */
    while (count > 0 && is_nop(bytes + (count - 1) * INSTRUCTION_BYTES))
        count--;
    struct instruction *instructions = calloc(count + 1, sizeof *instructions);
    if (!instructions)
        return (struct code){cubin, symbol};
    for (size_t i = 0; i < count; i++)
        instructions[i] = decode_instruction(bytes + i * INSTRUCTION_BYTES, cubin->architecture);
    return (struct code){cubin, symbol, instructions, count};
}

bool has_barrier_arrive(const struct cubin *cubin) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(cubin->elf, section));) {
        GElf_Shdr header;
        bool is_code = gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR);
        const Elf_Data *text = is_code ? elf_getdata(section, NULL) : NULL;
        for (size_t at = 0; text && text->d_buf && at + INSTRUCTION_BYTES <= text->d_size;
             at += INSTRUCTION_BYTES)
            if (is_barrier_arrive((const uint8_t *)text->d_buf + at))
                return true;
    }
    return false;
}
