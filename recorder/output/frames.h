#ifndef RACETAPE_OUTPUT_FRAMES_H
#define RACETAPE_OUTPUT_FRAMES_H

#include "recorder/code/cubin/lines.h"

#include <elfutils/libdwfl.h>
#include <stdint.h>

/* Writes frame records, each with its source where the file is at hand. Thread-safe. */

enum {
    MAX_INLINE_DEPTH = 64,
};

/* Writes the places of one instruction, innermost first, as called from frame `caller`, and
 * returns the id of the innermost. */
uint64_t write_frames(const struct source_place *places, size_t count, const char *module,
                      uint64_t offset, uint64_t caller);

/* Finds the function at a host address. libdw would search all of a module's symbols for each, and
 * a large library has hundreds of thousands. */

struct host_function {
    uint64_t start, size;
    const char *name;
    size_t symbol;
};

/* NULL if none holds the address. It keeps a table in the module's user data. */
const struct host_function *find_host_function(Dwfl_Module *module, uint64_t address);

/* Names addresses in this process. For one thread only. */

/* Writes the frames at `address` and returns the innermost. In the driver and the recorder there
 * are none, and it returns `caller`. */
uint64_t write_host_frames(uint64_t address, uint64_t caller);

#endif
