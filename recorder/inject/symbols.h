/* Names addresses in this process. For one thread only. */
#ifndef RACETAPE_INJECT_SYMBOLS_H
#define RACETAPE_INJECT_SYMBOLS_H

#include <stdint.h>

/* Writes the frames at `address` and returns the innermost. In the driver and the recorder there
 * are none, and it returns `caller`. */
uint64_t write_host_frames(uint64_t address, uint64_t caller);

#endif
