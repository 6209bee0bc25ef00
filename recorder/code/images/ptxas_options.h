/* The options of ptxas that change what a module computes, or whether its kernels can be launched.
 * A module that is compiled again must keep them. */
#ifndef RACETAPE_IMAGES_PTXAS_OPTIONS_H
#define RACETAPE_IMAGES_PTXAS_OPTIONS_H

#include <stddef.h>

enum ptxas_option {
    PTXAS_MOST_REGISTERS,
    PTXAS_LEVEL,
    PTXAS_FAST_COMPILE,
    PTXAS_FMAD,
    PTXAS_LOAD_CACHE,
    PTXAS_STORE_CACHE,
    PTXAS_FORCED_LOAD_CACHE,
    PTXAS_FORCED_STORE_CACHE,
    PTXAS_FLOAT_ATOMICS,
    PTXAS_WARP_WIDE_BARRIERS,
    PTXAS_OPTIONS,
};

/* Each is one argument for ptxas, or empty. Unused bytes are zero, so the whole can be hashed. */
struct ptxas_options {
    char arguments[PTXAS_OPTIONS][40];
};

/* Takes those of a command line, which ends at a NUL or after `size` bytes. */
void read_ptxas_options(struct ptxas_options *options, const char *line, size_t size);

#endif
