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

/* In a repeat, the global addresses of the sites with this pointer lie so much further on. */
struct pointer_move {
    uint64_t pointer, distance;
};

/* What stays the same from one round of a loop to the next. Repeats with equal ones share one. */
struct launch_config {
    struct launch_layout layout; /* Its id is that of the packets. */
    uint64_t block[RT_AXES];
    uint64_t context, stream, flags, graph_node, only_space; /* As struct rt_launch has them. */
    uint64_t original;                                       /* Likewise, even if it has none. */
    uint64_t arguments_of;       /* Of a conditional run: the id of the graph's kernel. */
    const struct alias *aliases; /* Sorted and disjoint. */
    size_t alias_count;
    uint32_t static_gaps; /* Those that the records show, without a look at its events. */
    bool has_all_moves;   /* That its record announces. */
    size_t move_count;
    struct pointer_move moves[];
};

/* A run may have many millions, so this is kept small. */
struct launch {
    const struct process *process;
    const struct kernel *kernel;
    const struct launch_config *config;
    const struct launch_layout *layout; /* That of its config. */
    /* Of a repeat, which has that launch's packets. NULL also if the records do not fit. */
    const struct launch *original;
    uint64_t id, graph_launch;
    /* Of the records up to its own and of the chunks that may hold its packets. */
    struct digest trace_digest;
    uint32_t index;   /* In its process. */
    uint32_t ordinal; /* From 1, through all processes, with those that were left out. */
    uint32_t frame, section;
    uint32_t memory_events; /* How many of the process's came before it. */
    /* It is a dense routine of NVIDIA's, and all tensors that it copies through maps are known. */
    bool has_whole_tensors;
    bool seems_failed; /* It failed, was dropped, or is conditional. It ran if it has events. */
};

/* The id of the launch whose arguments it has. */
static inline uint64_t arguments_of(const struct launch *launch) {
    return launch->config->arguments_of ? launch->config->arguments_of : launch->id;
}

static inline const struct launch *sender_of(const struct launch *launch) {
    return launch->original ? launch->original : launch;
}

/* As a mask. */
static inline uint32_t all_warps(const struct launch *launch) {
    return UINT32_MAX >> (RT_BLOCK_WARPS - launch->layout->warps);
}

static inline bool share_cluster(const struct launch *launch, uint32_t a, uint32_t b) {
    const struct launch_layout *layout = launch->layout;
    return first_block_of_cluster(layout, a) == first_block_of_cluster(layout, b);
}

static inline bool is_space_recorded(const struct launch *launch, enum rt_space space) {
    return space == RT_SPACE_NONE || !launch->config->only_space ||
           launch->config->only_space == space;
}

#endif
