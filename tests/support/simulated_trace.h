#ifndef RACETAPE_TESTS_SIMULATED_TRACE_H
#define RACETAPE_TESTS_SIMULATED_TRACE_H

#include "analyzer/model/recording.h"
#include "tests/support/random_program.h"

/* Writes a trace in which each program is one launch of a kernel of its own, and analyzes it. One
 * in `loss_odds` packets is left out, or none for 0. */
struct recording *simulate_and_analyze(const char *directory, const struct program *programs,
                                       size_t count, uint32_t loss_odds, unsigned threads);

#endif
