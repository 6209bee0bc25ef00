/* find_ptx IMAGE ARCHITECTURE [WRAPPER_VERSION]: writes found.ptx and found.cubin and prints the
 * target, or prints the refusal and returns 1. */
#include "recorder/images/files.h"
#include "recorder/images/ptx_source.h"

#include <fcntl.h>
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
    if (bytes && !write_whole(creat(path, 0666), bytes, size))
        exit(2);
}

int main(int argc, char **argv) {
    size_t size = 0;
    char *image = argc > 2 ? read_whole_file(open(argv[1], O_RDONLY), &size) : NULL;
    if (!image)
        return 2;
    struct wrapper wrapper = {0x466243b1, argc > 3 ? (uint32_t)strtoul(argv[3], NULL, 10) : 0,
                              image};
    struct ptx_source source;
    const char *refusal = ptx_source_find(argc > 3 ? (void *)&wrapper : image,
                                          (unsigned)strtoul(argv[2], NULL, 10), &source);
    free(image);
    puts(refusal ? refusal : source.target);
    save("found.ptx", source.text, source.text ? strlen(source.text) : 0);
    save("found.cubin", source.cubin, source.cubin_size);
    ptx_source_release(&source);
    return refusal != NULL;
}
