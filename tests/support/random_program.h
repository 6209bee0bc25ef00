/* Random launches, each as one possible execution, for the analyzer and the oracle to judge. */
#ifndef RACETAPE_TESTS_RANDOM_PROGRAM_H
#define RACETAPE_TESTS_RANDOM_PROGRAM_H

#include "racetape/records.h"
#include "tests/support/simulated_warp.h"

enum {
    PROGRAM_SITES = 19,
    PROGRAM_ACCESS_SITES = 11,
    PROGRAM_BARRIER_SITES = 3, /* The next ones. */
    PROGRAM_LINES = 11,        /* Numbered from 1. */
    PROGRAM_WARPS = 4,
    PROGRAM_BLOCKS = 4,
    PROGRAM_BYTES = 4096, /* In each space. */
    PROGRAM_MAX_GROUPS = 63,
};

#define PROGRAM_GLOBAL_BASE (UINT64_C(0x7f0000010000) - PROGRAM_BYTES / 8)

struct program_site {
    enum rt_operation operation;
    enum rt_scope scope;
    uint32_t line;
    uint16_t byte_mask;
    uint8_t flags;
    uint32_t site_flags;
    uint32_t value;
    uint32_t pointer;
};

enum step_kind {
    STEP_ACCESS,
    STEP_EVENT,
    STEP_JOIN, /* The point at which a barrier or __syncwarp lets its threads go. Not recorded. */
};

struct step {
    enum step_kind kind;
    uint32_t block, warp;
    struct warp_access access;
    struct warp_event event;
    uint32_t joined[PROGRAM_WARPS]; /* The lanes of each warp. */
    /* Each completion of a barrier and each phase of an mbarrier is a round. An arrival or transfer
     * is for the last of these, and a wait gets them all. Not recorded; 0 for none. */
    uint32_t first_round, last_round;
    bool is_implied;  /* An access that is not recorded, since the next event stands for it. */
    uint32_t barrier; /* For the join of a barrier that several groups use, its number. */
};

struct program {
    uint32_t blocks, threads;
    uint32_t unrecorded;
    uint32_t shared_bytes; /* That a block owns; 0 if the trace does not tell. */
    uint32_t cluster;      /* Its blocks, or 0. */
    struct program_site sites[PROGRAM_SITES];
    VECTOR(struct step) steps;
};

/* With barriers, __syncwarp, cp.async, volatile data and atomics of several sizes. */
void generate_program(struct program *program);

/* Likewise, but all blocks copy the first, and now and then an access lies elsewhere. */
void generate_equivalent_blocks(struct program *program);

/* With flags, arrivals, mbarriers, transfers, wgmma, the async proxy, non-coherent loads and
 * clusters too, and fewer accesses. */
void generate_ordered_program(struct program *program);

#endif
