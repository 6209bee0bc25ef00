/* Finds the inline launches whose packets equal those of an earlier one. Hashing packets costs far
 * less than decoding them, and such launches share a summary. */
#ifndef RACETAPE_SUMMARY_EQUAL_PACKETS_H
#define RACETAPE_SUMMARY_EQUAL_PACKETS_H

#include "analyzer/reader/context.h"

struct launch_history {
    uint32_t first_equal; /* The index of the first launch with its packets. */

    /* A chunk must be read once, to find damage in it. These tell whether an earlier analysis has
     * done that. */
    bool was_read;       /* The cache has an entry that was made from its chunks. */
    bool is_near_damage; /* Its first chunk is read in every analysis, to meet the damage again. */
};

struct equal_packets {
    struct launch_history *history; /* For each launch. */
    bool *sound_chunks;             /* For each of the part's: whether it was read, and is sound. */
};

/* Of each kernel and shape, so much is compared even if nothing is equal. Only tests change it. */
extern uint64_t first_compared_bytes;

struct equal_packets find_equal_packets(struct pass_context *context,
                                        const struct process *process);
void equal_packets_release(struct equal_packets *equal);

/* Keeps later analyses from reading the launch, once there are more of its shape. */
void forgo_comparison(struct cache *cache, const struct launch *launch);

void note_damaged_chunk(struct equal_packets *equal, const struct process *process,
                        const struct rt_chunk *chunk);

#endif
