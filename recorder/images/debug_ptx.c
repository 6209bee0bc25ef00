#include "recorder/images/debug_ptx.h"

#include "recorder/images/elf_image.h"

#include <stdlib.h>
#include <string.h>

char *recover_ptx(struct cubin *cubin) {
    const Elf_Data *section = cubin_named_data(cubin, PTX_SECTION, "");
    char *text = section && section->d_buf ? calloc(section->d_size + 1, 1) : NULL;
    for (size_t i = 0; text && i < section->d_size; i++) {
        char character = ((const char *)section->d_buf)[i];
        text[i] = (char)(character ? character : '\n');
    }
    return text;
}
