/* Opens a cubin file for the helper programs. */
#ifndef RACETAPE_CUBIN_MAPPED_CUBIN_H
#define RACETAPE_CUBIN_MAPPED_CUBIN_H

#include "recorder/code/cubin/cubin.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static inline struct cubin *map_cubin(const char *path) {
    int file = open(path, O_RDONLY);
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    void *image = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    return image == MAP_FAILED ? NULL : cubin_open(image, size);
}

/* For struct loaded_code. Each function lies at its symbol's number times 2^24. */
static inline bool find_pc(void *cubin, const char *function, uint64_t *pc) {
    *pc = (uint64_t)cubin_find_function(cubin, function) << 24;
    return true;
}

static inline bool has_own_section(const struct symbol *symbol) {
    return symbol->type == STT_FUNC && symbol->section != SHN_UNDEF && symbol->name[0] != '$';
}

#endif
