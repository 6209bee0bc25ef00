/* A launch as its record describes it. */
#ifndef RACETAPE_MODEL_LAUNCH_H
#define RACETAPE_MODEL_LAUNCH_H

#include "analyzer/base/digest.h"
#include "analyzer/base/ranges.h"
#include "analyzer/model/kernel.h"
#include "format/decode/layout.h"

/* A further mapping of physical memory, and the address of its start in the canonical one. */
struct alias {
    struct range mapping;
    uint64_t canonical;
};

struct launch {
    struct rt_launch record;
    struct launch_layout layout;
    const struct process *process;
    const struct kernel *kernel;
    uint32_t index;   /* In its process. */
    uint32_t ordinal; /* From 1, through all processes, with those that were left out. */
    uint32_t frame;
    uint32_t static_gaps;  /* Those that the records show, without a look at its events. */
    size_t memory_events;  /* How many of the process's came before it. */
    uint64_t arguments_of; /* Its id, or for a conditional run that of the graph's kernel. */
    /* It is a dense routine of NVIDIA's, and all tensors that it copies through maps are known. */
    bool has_whole_tensors;
    bool seems_failed; /* It failed, was dropped, or is conditional. It ran if it has events. */
    /* Of the records up to its own and of the chunks that may hold its packets. */
    struct digest trace_digest;
    const struct alias *aliases; /* Sorted and disjoint. */
    size_t alias_count;
    /* Of a repeat, which has that launch's packets. NULL also if the records do not fit. */
    const struct launch *original;
    size_t first_move; /* Among the process's. */
};

static inline const struct launch *sender_of(const struct launch *launch) {
    return launch->original ? launch->original : launch;
}

/* As a mask. */
static inline uint32_t all_warps(const struct launch *launch) {
    return UINT32_MAX >> (RT_BLOCK_WARPS - launch->layout.warps);
}

static inline bool share_cluster(const struct launch *launch, uint32_t a, uint32_t b) {
    const struct launch_layout *layout = &launch->layout;
    return a == b || (layout->cluster_blocks > 1 &&
                      first_block_of_cluster(layout, a) == first_block_of_cluster(layout, b));
}

static inline bool is_space_recorded(const struct launch *launch, enum rt_space space) {
    return space == RT_SPACE_NONE || !launch->record.only_space ||
           launch->record.only_space == space;
}

#endif
