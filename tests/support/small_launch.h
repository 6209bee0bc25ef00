/* One simulated launch, written out step by step. A `warp` counts through all blocks,
 * PROGRAM_WARPS to each. */
#ifndef RACETAPE_TESTS_SMALL_LAUNCH_H
#define RACETAPE_TESTS_SMALL_LAUNCH_H

#include "analyzer/explain/explanation.h"
#include "tests/support/simulated_trace.h"

enum site_name {
    LOAD,
    OTHER_LOAD,
    STORE,
    SAME_STORE,
    SWAP,
    BARRIER,
    FLAG_LOAD,
    FLAG_STORE,
    SHARED_LOAD,
    SHARED_STORE,
    BULK_STORE,
};

#define CELL PROGRAM_GLOBAL_BASE

struct outcome {
    size_t rows;
    enum severity severity; /* These four are of the first row. */
    const char *kind, *cause;
    uint64_t address;
    uint32_t gaps;
    uint32_t classes;   /* A bit for that of each row. */
    enum remedy remedy; /* Of the first row, if it is a race. */
    bool is_removed;    /* By that. */
};

extern struct program small_program;

void begin(uint32_t blocks, uint32_t threads);
void make_access(uint32_t warp, uint32_t lanes, enum site_name site, uint64_t address);
void event(uint32_t warp, struct warp_event what);
void exit_all_warps(void);

/* By all lanes. The result may be edited until the next step is added. */
struct warp_access *access_row(uint32_t warp, enum site_name site, uint64_t address,
                               uint64_t lane_stride);

/* Lets all warps exit, and analyzes the launch after what the writer holds already. */
struct outcome run_after(void **directory, struct rt_writer *writer);
struct outcome run(void **directory);

#endif
