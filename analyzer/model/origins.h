/* Which launches a chunk of packets may hold, by its header. */
#ifndef RACETAPE_MODEL_ORIGINS_H
#define RACETAPE_MODEL_ORIGINS_H

#include "analyzer/model/recording.h"

/* Completes the origin of each launch. */
void add_chunks_to_origins(struct process *process);

/* Whether an earlier analysis has read the chunk, and found nothing wrong with it. */
bool was_chunk_met_before(const struct process *process, const struct rt_chunk *chunk);
void note_damaged_chunk(const struct process *process, const struct rt_chunk *chunk);

static inline struct range launches_of_chunk(const struct rt_chunk *chunk) {
    return (struct range){chunk->first_launch, chunk->last_launch + UINT64_C(1)};
}

#endif
