/* Reads the three forms in which a program hands a module to the driver: PTX, fatbin and cubin. */
#ifndef RACETAPE_IMAGES_FORMS_H
#define RACETAPE_IMAGES_FORMS_H

#include "recorder/code/images/ptxas_options.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The GPUs that code is made for, such as sm_90 or sm_90a, and where it runs. */

/* From the widest range of GPUs to the narrowest. */
enum target_reach {
    REACH_LATER_GPUS,
    REACH_FAMILY,  /* sm_100f */
    REACH_ONE_GPU, /* sm_90a */
};

struct gpu_target {
    unsigned architecture; /* The compute capability times ten. 0 if unknown. */
    enum target_reach reach;
};

/* White space and comments. */
const char *skip_ptx_space(const char *at);

/* That of the .target directive, which only comments and .version may precede. */
struct gpu_target ptx_target(const char *text);

bool machine_code_runs_on(struct gpu_target code, unsigned architecture);
bool ptx_runs_on(struct gpu_target code, unsigned architecture);

/* Whether the driver would take `one` before `other`, if both run. */
bool is_closer_target(struct gpu_target one, struct gpu_target other);

const char *target_suffix(enum target_reach reach);

/* A fatbin holds one module in several forms: PTX and cubins, each for one target. */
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
    const char *options; /* For ptxas, in PTX. They need not end in a NUL. */
    size_t options_size;
};

/* The entries that are left to read. */
struct fatbin {
    const char *next;
    uint64_t size;
    bool is_damaged;
    bool is_linked;           /* From separately compiled units. Only a wrapper tells, */
    const void *const *units; /* and may list their fatbins, up to a NULL. */
};

/* False if `image` is neither a fatbin nor a wrapper around one. It may be a short string. */
bool fatbin_open(const void *image, struct fatbin *fatbin);

/* False after the last one, and at damage. */
bool fatbin_next(struct fatbin *fatbin, struct fatbin_entry *entry);

/* The entry's `size` bytes and a NUL, for the caller to free. NULL if it is damaged or memory runs
 * out. */
char *fatbin_unpack(const struct fatbin_entry *entry);

/* What a cubin tells about itself where it lies, without the copy that cubin_open makes. */
struct cubin_origin {
    unsigned ptx_architecture;    /* That of the PTX it was compiled from, or 0. */
    struct ptxas_options options; /* Only since CUDA 13. */
    bool holds_ptx;
    bool is_separate; /* It is a unit for the device linker, or its PTX is that of such units. */
};

/* `image` may be a short string. */
bool is_elf_image(const void *image);

/* The size that its headers give, or 0 if that is over `limit` or it is no cubin. */
size_t elf_image_size(const void *image, size_t limit);

/* All zero for a damaged one. */
struct cubin_origin read_cubin_origin(const void *image, size_t size);

/* Recovers the PTX that -lineinfo and -G leave in a cubin, for modules that come without any
 * other. */

/* With its source lines, for the caller to free. NULL if there is none, the cubin has lost part of
 * it, or memory runs out. */
char *recover_ptx(const void *image, size_t size);

#endif
