/* Compiles PTX to a cubin. Threads may do so at the same time. */
#ifndef RACETAPE_IMAGES_ASSEMBLER_H
#define RACETAPE_IMAGES_ASSEMBLER_H

#include "recorder/code/images/ptxas_options.h"
#include "recorder/code/images/tools.h"

#include <stdbool.h>
#include <stddef.h>
#include <xxhash.h>

struct assembly {
    const char *ptxas; /* Its path. */
    const char *text, *target;
    bool with_lines;
    struct ptxas_options options;
    const char *notice; /* For a terminal, if ptxas has to run. May be NULL. */
    /* PTX that is compiled only once, and linked in by the nvlink beside ptxas. May be NULL. It
     * and `ptxas` must then last as long as the process. */
    const char *library;
};

/* Runs ptxas, or finds the result in the cache. */
struct tool_result assemble_ptx(const struct assembly *job);

bool has_linker(const char *ptxas);

/* Has another thread compile the job's library, if none has yet. The job needs no text. */
void start_library(const struct assembly *job);

/* The cache is on disk, shared by threads and processes, and any failure only costs time. The
 * caller frees what it loads, which is NULL if the entry is missing or damaged. */
void *cache_load(XXH128_hash_t key, size_t *size);
void cache_store(XXH128_hash_t key, const void *bytes, size_t size);

#endif
