/* Writes frame records, for sites on the GPU and for return addresses on the host. An instruction
 * has one frame for each function that is inlined there, and each frame names its caller's. */
#ifndef RACETAPE_OUTPUT_FRAMES_H
#define RACETAPE_OUTPUT_FRAMES_H

#include "recorder/code/cubin/lines.h"

enum {
    MAX_INLINE_DEPTH = 64,
};

/* Writes the places of one instruction, innermost first, as called from frame `caller`, and
 * returns the id of the innermost. Thread-safe. */
uint64_t write_frames(const struct source_place *places, size_t count, const char *module,
                      uint64_t offset, uint64_t caller);

/* The same for an address in this process, and for one thread only. The driver and the recorder get
 * no frames, and there it returns `caller`. */
uint64_t write_host_frames(uint64_t address, uint64_t caller);

struct host_code {
    const char *module;
    const char *function; /* Mangled, or NULL if it is unknown. */
};

/* For that same thread. The texts last. */
struct host_code find_host_code(uint64_t address);

#endif
