/* The loop of every pass that reads packets. A pass names the launches that it wants, as tasks. The
 * reader sorts their packets into blocks, has each block examined on some thread once it has ended,
 * and hands the results back in an order that depends on the trace alone. So a pass holds only the
 * blocks in flight, and can finish a launch while later ones are still being read. */
#ifndef RACETAPE_READER_BLOCKS_H
#define RACETAPE_READER_BLOCKS_H

#include "analyzer/reader/block_events.h"
#include "analyzer/reader/context.h"

/* The first member of what a pass keeps for a launch. */
struct launch_task {
    const struct launch *launch;
    bool by_cluster; /* Then a block has its whole cluster's packets, and is the first of it. */
    struct launch_progress progress; /* The reader's, but a pass may find it too large. */
    bool is_deferred, is_held;       /* The reader's too. */
};

struct launch_tasks {
    VECTOR(struct launch_task *) list;
};

struct block_pass {
    void *state;
    const char *activity; /* For the progress line. */
    size_t result_size;
    /* On any thread. `result` starts zeroed. May be NULL. */
    void (*examine)(void *state, unsigned worker, const struct block *block, void *result);
    /* On the calling thread. True if the pass now has all that it needs of the block's launch. */
    bool (*collect)(void *state, const struct block *block, void *result);
    /* After each batch of blocks, with the launches for which `collect` said so. May be NULL. */
    void (*finish)(void *state, const struct launch_tasks *complete);
    /* Whether to skip the rest of a complete launch, which a damaged trace or a pass that needs
     * only some blocks leaves. */
    bool skips_rest;
    /* Between `examine` and `collect`, for the blocks of a launch in order. Other launches have
     * theirs on other threads. May be NULL. */
    void (*gather)(void *state, const struct block *block, void *result);
    const bool *extra_chunks; /* As `also_wanted` in struct batch. */
    void (*note_damage)(void *state, const struct rt_chunk *chunk); /* May be NULL. */
};

/* The tasks are of different launches of the process. */
void read_blocks(struct pass_context *context, const struct process *process,
                 const struct launch_tasks *tasks, const struct block_pass *pass);

#endif
