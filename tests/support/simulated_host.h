/* A simulated process whose every work touches one range of global memory from a line of its own.
 * Lines count from 1, in the order of the works. */
#ifndef RACETAPE_TESTS_SUPPORT_SIMULATED_HOST_H
#define RACETAPE_TESTS_SUPPORT_SIMULATED_HOST_H

#include "tests/support/simulated_trace.h"

struct simulated_work {
    uint64_t context, stream;
    struct rt_graph_place graph;
    uint64_t offset; /* From PROGRAM_GLOBAL_BASE. */
    uint64_t words;  /* Up to one for each lane of a warp. */
    enum rt_operation operation;

    bool is_kernel; /* Else a fill, or a copy to an array. The rest is for kernels. */
    enum rt_scope scope;
    uint16_t site_flags;
    uint32_t launch_flags, unrecorded;
};

struct simulated_host {
    struct rt_writer *writer;
    uint32_t lines;
};

void simulate_work(struct simulated_host *host, struct simulated_work work);

uint32_t line_of_party(const struct results *results, struct party party);

#endif
