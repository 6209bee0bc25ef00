/* find_ptx IMAGE ARCHITECTURE [WRAPPER_VERSION]: writes found.ptx, found.cubin and found.options
 * and prints the target, or prints the refusal and returns 1. */
#include "recorder/code/images/ptx_source.h"
#include "tests/support/files.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct wrapper {
    uint32_t magic, version;
    const void *fatbin, *units;
};

static void save(const char *path, const void *bytes, size_t size) {
    unlink(path);
    if (bytes)
        write_file(path, bytes, size);
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    char *image = read_file(argv[1], NULL);
    struct wrapper wrapper = {0x466243b1, argc > 3 ? (uint32_t)strtoul(argv[3], NULL, 10) : 0,
                              image};
    struct ptx_source source;
    const char *refusal = ptx_source_find(argc > 3 ? (void *)&wrapper : image,
                                          (unsigned)strtoul(argv[2], NULL, 10), &source);
    free(image);
    puts(refusal ? refusal : source.target);
    save("found.ptx", source.text, source.text ? strlen(source.text) : 0);
    save("found.cubin", source.cubin, source.cubin_size);
    char options[sizeof source.options + 1] = "";
    char *end = options;
    for (size_t i = 0; i < PTXAS_OPTIONS; i++)
        end = stpcpy(stpcpy(end, source.options.arguments[i]), " ");
    save("found.options", options, strlen(options));
    ptx_source_release(&source);
    return refusal != NULL;
}
