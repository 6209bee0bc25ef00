#include "recorder/cubin/code.h"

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
        instructions[i] = decode_instruction(bytes + i * INSTRUCTION_BYTES,
                                             (count - i) * INSTRUCTION_BYTES, cubin->architecture);
    return (struct code){cubin, symbol, instructions, count};
}
