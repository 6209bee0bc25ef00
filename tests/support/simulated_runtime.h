/* The inline engine's device code on the CPU, with the smallest pool that it can work with. */
#ifndef RACETAPE_TESTS_SIMULATED_RUNTIME_H
#define RACETAPE_TESTS_SIMULATED_RUNTIME_H

#include "racetape/logs.h"
#include "tests/support/packets.h"

enum {
    LOG_CELLS = 256,
    SIMULATED_COUNTERS = 4, /* In a predictor. A launch has one from 1024 threads a counter on. */
    SIMULATED_SHARED_BYTES = 4096,
};

struct lane_log {
    uint32_t count;
    uint64_t cells[LOG_CELLS];
};

struct logging_warp {
    uint32_t block, number;
    struct lane_log logs[RT_WARP_LANES];
};

/* Packets carry `id` both as their launch and as its %gridid. */
void begin_logged_launch(uint32_t id, const uint32_t grid[RT_AXES], uint32_t threads);

/* Returns the packets as the drain would write them. Fails unless all predictors are free. */
struct packets end_logged_launch(void);

/* `lanes` open an entry of `length` cells together, and add all but its header afterwards. */
void open_entry(struct logging_warp *warp, uint32_t lanes, uint32_t stretch, uint32_t length);
void add_cell(struct logging_warp *warp, unsigned lane, uint64_t value);
void add_strided_cells(struct logging_warp *warp, uint32_t lanes, uint64_t in_lane_0,
                       int64_t stride);

/* As racetape_flush and racetape_finish. They empty the logs of `lanes`. */
void flush_lanes(struct logging_warp *warp, uint32_t lanes, bool exits);
void finish_lanes(struct logging_warp *warp, uint32_t lanes, bool has_flushed);

/* Sets whether the host permits the launch to drop redundant accesses. */
void permit_logged_launch(bool is_permitted);

/* The lanes whose accesses to words of 4 bytes are redundant. */
uint32_t redundant_lanes(struct logging_warp *warp, uint32_t lanes, bool is_shared, uint32_t group,
                         const uint64_t addresses[RT_WARP_LANES]);

/* How often the launch's warps have found the pool full. */
uint32_t waits_for_pool(void);

#endif
