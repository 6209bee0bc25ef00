#ifndef RACETAPE_TESTS_SIMULATED_TRACE_H
#define RACETAPE_TESTS_SIMULATED_TRACE_H

#include "analyzer/model/results.h"
#include "racetape/writer.h"
#include "tests/support/random_program.h"

struct rt_writer *begin_simulation(const char *directory);
void write_simulated_record(struct rt_writer *writer, struct rt_record record);

/* With its launch, which needs only its id and its place in a stream or graph. The ids of frames
 * from PROGRAM_SITES on are taken. */
void write_simulated_kernel(struct rt_writer *writer, const struct program *program,
                            struct rt_launch launch);
void write_simulated_events(struct rt_writer *writer, const struct program *program, uint32_t id,
                            uint32_t loss_odds);

/* Releases the packets. */
void write_simulated_packets(struct rt_writer *writer, struct packets *packets, uint32_t loss_odds);

/* Closes the writer, and removes the trace once it is analyzed. */
struct results *analyze_simulation(const char *directory, struct rt_writer *writer,
                                   unsigned threads);

/* Writes a trace in which each program is one launch of a kernel of its own, and analyzes it. One
 * in `loss_odds` packets is left out, or none for 0. */
struct results *simulate_and_analyze(const char *directory, const struct program *programs,
                                     size_t count, uint32_t loss_odds, unsigned threads);

/* Frees them, and their recording. */
void end_simulation(struct results *results);

/* Of the only process. */
static inline const struct launch *simulated_launch(const struct results *results, size_t index) {
    return &results->recording->processes.items[0]->launches.items[index];
}

static inline const struct findings *findings_of(const struct results *results,
                                                 const struct launch *launch) {
    return &results->processes[0].kernels[launch->kernel->index];
}

#endif
