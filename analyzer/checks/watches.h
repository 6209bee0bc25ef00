/* A pass that gathers exactly what some launches do in some ranges of global memory. */
#ifndef RACETAPE_CHECKS_WATCHES_H
#define RACETAPE_CHECKS_WATCHES_H

#include "analyzer/accesses/spans.h"
#include "analyzer/reader/blocks.h"

struct watch {
    const struct ranges *ranges; /* NULL for a launch that is not watched. */
    struct spans spans;          /* Each touches the ranges. Its owner is a block. */

    const struct launch *launch;
    size_t compacted;
    uint32_t blocks_seen;
    bool is_recalled;
};

/* One for each launch of the process, none of them watched yet. */
struct watch *watches_create(const struct process *process);
void watches_free(struct watch *watches, const struct process *process);

static inline struct watch *watch_of(struct watch *watches, const struct launch *launch) {
    return &watches[index_of_launch(launch)];
}

/* Without `keeps_threads` the spans are far fewer, but their owners and threads mean nothing. */
void fill_watches(struct replay *replay, struct process *process, struct watch *watches,
                  bool keeps_threads);

#endif
