/* Writes frame records, each with its source where the file is at hand. Thread-safe. */
#ifndef RACETAPE_INJECT_FRAMES_H
#define RACETAPE_INJECT_FRAMES_H

#include "recorder/code/cubin/lines.h"

enum {
    MAX_INLINE_DEPTH = 64,
};

/* Writes the places of one instruction, innermost first, as called from frame `caller`, and
 * returns the id of the innermost. */
uint64_t write_frames(const struct source_place *places, size_t count, const char *module,
                      uint64_t offset, uint64_t caller);

#endif
