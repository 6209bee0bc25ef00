/* Runs the warps of a block in turn, each up to its next barrier. */
#ifndef RACETAPE_CHECKS_BLOCK_REPLAY_H
#define RACETAPE_CHECKS_BLOCK_REPLAY_H

#include "analyzer/checks/async_copies.h"
#include "analyzer/checks/barriers.h"
#include "analyzer/checks/unwritten_reads.h"

/* Large; a worker keeps one for all its blocks. Ready when zeroed and its phase is. */
struct block_replay {
    struct streams streams;
    struct phase phase;
    struct barriers barriers;
    struct unwritten_reads unwritten;
    struct async_copies copies[RT_BLOCK_WARPS];
    uint32_t exited_lanes[RT_BLOCK_WARPS];
};

void replay_block(struct block_replay *replay, const struct block *block,
                  struct block_result *result);
void block_replay_release(struct block_replay *replay);

#endif
