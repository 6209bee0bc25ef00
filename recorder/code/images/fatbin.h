/* A fatbin holds one module in several forms: PTX and cubins, each for one target. */
#ifndef RACETAPE_IMAGES_FATBIN_H
#define RACETAPE_IMAGES_FATBIN_H

#include "recorder/code/images/targets.h"

#include <stddef.h>
#include <stdint.h>

enum fatbin_kind {
    FATBIN_PTX = 1,
    FATBIN_CUBIN = 2,
};

enum fatbin_packing {
    PACKED_NONE,
    PACKED_LZ4,
    PACKED_ZSTD,
};

struct fatbin_entry {
    unsigned kind; /* enum fatbin_kind, or another. */
    struct gpu_target target;
    bool names_source;   /* nvcc does that with -lineinfo and with -G. */
    bool is_relocatable; /* PTX that is meant to be linked with more. */
    enum fatbin_packing packing;
    const char *stored; /* NULL stands for no entry. */
    size_t stored_size, size;
};

/* The entries that are left to read. */
struct fatbin {
    const char *next;
    uint64_t size;
    bool is_damaged;
    bool is_linked; /* From separately compiled units. Only a wrapper tells. */
};

/* False if `image` is neither a fatbin nor a wrapper around one. It may be a short string. */
bool fatbin_open(const void *image, struct fatbin *fatbin);

/* False after the last one, and at damage. */
bool fatbin_next(struct fatbin *fatbin, struct fatbin_entry *entry);

/* The entry's `size` bytes and a NUL, for the caller to free. NULL if it is damaged or memory runs
 * out. */
char *fatbin_unpack(const struct fatbin_entry *entry);

#endif
