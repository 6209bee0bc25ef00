/* Runs the lanes of a warp as coroutines, which take turns from one exchange to the next. */
#ifndef RACETAPE_TESTS_FIBERS_H
#define RACETAPE_TESTS_FIBERS_H

#include <stdint.h>

/* Returns once `body` has in all lanes. They must not fail a test, since that would leave their
 * stacks. The order of their turns changes from call to call, as a GPU promises none. */
void run_lanes(uint32_t lanes, void (*body)(void));

unsigned running_lane(void);

/* Returns the value of each of `lanes`, which are all that run, or the caller alone. */
const uint64_t *exchange_values(uint32_t lanes, uint64_t value);

/* Fails the test once the lanes have ended. */
void lane_misbehaves(const char *how);

#endif
