/* The packets of one block, or of all blocks of a cluster, in the order of their arrival. */
#ifndef RACETAPE_DECODE_BLOCK_H
#define RACETAPE_DECODE_BLOCK_H

#include "analyzer/model/launch.h"

struct block {
    const struct launch *launch;
    struct launch_task *task; /* Of the pass that reads it. */
    uint32_t index;
    uint32_t ended_threads;
    const struct lessons *lessons; /* If they stand for the warps that have no packet. */
    uint64_t word_count;
    VECTOR(uint64_t) kept;           /* Its packets from earlier batches. */
    VECTOR(const uint64_t *) recent; /* Those that still lie in their chunks. */
};

static inline uint32_t packet_words(const uint64_t *packet) {
    return (uint32_t)rt_unpack(packet[0], RT_PACKET_WORDS);
}

#endif
