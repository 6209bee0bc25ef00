/* All that the recorder reads from a cubin: instructions, jumps, annotations, lines, variables and
 * dependences.
 */
#include "recorder/code/cubin/analyses.h"
#include "recorder/code/cubin/cubin.h"
#include "recorder/code/images/forms.h"
#include "tests/cubin/described_kernel.h"
#include "tests/fuzz/fuzzer.h"

#include <string.h>

/* Of a random section, most often one with code. The whole image if that fails. */
static Elf64_Shdr choose_section(const uint8_t *data, size_t size, unsigned *seed) {
    Elf64_Shdr section = {0};
    Elf64_Ehdr header = {0};
    if (elf_image_size(data, size))
        memcpy(&header, data, sizeof header);
    for (size_t tries = random_below(seed, 40);
         header.e_shnum && tries-- && !(section.sh_flags & SHF_EXECINSTR);)
        memcpy(&section,
               data + header.e_shoff + random_below(seed, header.e_shnum) * sizeof section,
               sizeof section);
    bool fits = section.sh_offset < size && section.sh_size - 1 < size - section.sh_offset;
    return fits ? section : (Elf64_Shdr){.sh_size = size};
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    if (!size)
        return LLVMFuzzerMutate(data, size, room);
    Elf64_Shdr section = choose_section(data, size, &seed);
    uint8_t *bytes = data + section.sh_offset;
    size_t count = section.sh_size / INSTRUCTION_BYTES;
    size_t length = count ? INSTRUCTION_BYTES : section.sh_size;
    uint8_t *target = bytes + random_below(&seed, count) * INSTRUCTION_BYTES;
    if (random_below(&seed, 4))
        LLVMFuzzerMutate(target, length, length);
    else
        memmove(target, bytes + random_below(&seed, count) * INSTRUCTION_BYTES, length);
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct cubin *cubin = cubin_open(data, size);
    if (!cubin)
        return 0;
    has_barrier_arrive(cubin);
    struct line_table *lines = lines_open(cubin);
    /* The end of the image serves as arguments. */
    static const uint64_t extents[] = {64, 2, 1};
    struct launch_values launch = {data + size - size % 4096, size % 4096, extents, extents};
    for (size_t i = 1; i < cubin->symbol_count; i++) {
        struct symbol symbol = cubin_symbol(cubin, i);
        if (!has_own_section(&symbol))
            continue;
        struct variant_source variants = {0};
        struct dependence dependence =
            describe(cubin, lines, symbol.name, &launch, &variants, true);
        dependence_release(&dependence);
        variant_source_release(&variants);
        cubin_registers(cubin, symbol.name);
        is_self_contained(cubin, symbol.name);
    }
    lines_close(lines);
    cubin_close(cubin);
    return 0;
}
