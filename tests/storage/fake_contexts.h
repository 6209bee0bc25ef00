/* Stands in for the contexts, as far as recorder/intercept/shutdown.c needs them. */
#ifndef RACETAPE_TESTS_FAKE_CONTEXTS_H
#define RACETAPE_TESTS_FAKE_CONTEXTS_H

#include <stdint.h>

/* The launch that is in flight from now on, or 0. */
void fake_launch_in_flight(uint64_t launch);

#endif
