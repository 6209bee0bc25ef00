/* Blocks with one key (facts.h) have the same hazards in shared memory, so all but the first may
 * skip it. But skipping may change a witness, and which blocks a worker has seen depends on -j. So
 * a block that has skipped must bring no witness that could be kept: a lower block of its launch
 * must have each of its findings too. */
#ifndef RACETAPE_REPLAY_EQUIVALENT_BLOCKS_H
#define RACETAPE_REPLAY_EQUIVALENT_BLOCKS_H

#include "analyzer/accesses/races.h"

#include <pthread.h>

enum {
    CACHED_BLOCKS = 64,
};

struct block_identity {
    struct digest key;
    uint64_t launch; /* Its ordinal. */
    uint32_t index;
};

/* The keys of those that any worker has found clean. These stand for blocks of any launch. */
struct clean_blocks {
    pthread_mutex_t lock;
    struct digest_table keys;
};

/* Those that one worker has checked in full. Ready when zeroed and given the first. */
struct equivalent_blocks {
    struct clean_blocks *of_all;
    struct digest_table clean; /* Some of those, which spares the lock. */
    struct cached_block {
        struct block_identity identity;
        struct findings findings;
    } others[CACHED_BLOCKS];
    struct cached_spans {
        struct block_identity identity;
        struct spans spans;
    } of_classes[CACHED_BLOCKS];
};

struct clean_blocks *clean_blocks_create(void);
void clean_blocks_free(struct clean_blocks *blocks);

void remember_block(struct equivalent_blocks *known, struct block_identity block,
                    const struct findings *findings);

/* Of a block that may stand for this one, or NULL. Valid until the next is remembered. */
const struct findings *findings_of_equivalent(struct equivalent_blocks *known,
                                              struct block_identity block);

/* Adds those in shared memory to the findings of a block that has skipped it. False if the block
 * must be checked in full. */
bool complete_findings(struct findings *own, const struct findings *of_equivalent);

/* These two are for a clean block in a launch whose classes can be trusted. The second gives it the
 * spans of another of its class, and is false if it must be replayed for them. */
void remember_spans(struct equivalent_blocks *known, struct block_identity block,
                    const struct spans *spans);
bool recall_spans(const struct equivalent_blocks *known, const struct launch_facts *facts,
                  struct block_identity block, struct spans *spans);

void equivalent_blocks_release(struct equivalent_blocks *known);

#endif
