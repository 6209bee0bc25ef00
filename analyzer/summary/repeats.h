/* Finds the inline launches whose packets repeat those of an earlier one. Hashing packets costs far
 * less than decoding them, and a repeat shares the summary of its original. */
#ifndef RACETAPE_SUMMARY_REPEATS_H
#define RACETAPE_SUMMARY_REPEATS_H

#include "analyzer/reader/context.h"

struct launch_history {
    uint32_t original; /* The index of the launch that it repeats, or else its own. */

    /* A chunk must be read once, to find damage in it. These tell whether an earlier analysis has
     * done that. */
    bool was_read;       /* The cache has an entry that was made from its chunks. */
    bool is_near_damage; /* Its first chunk is read in every analysis, to meet the damage again. */
};

struct repeats {
    struct launch_history *history; /* For each launch. */
    bool *sound_chunks;             /* For each of the part's: whether it was read, and is sound. */
};

struct repeats find_repeats(struct pass_context *context, const struct process *process);
void repeats_release(struct repeats *repeats);

void note_damaged_chunk(struct repeats *repeats, const struct process *process,
                        const struct rt_chunk *chunk);

#endif
