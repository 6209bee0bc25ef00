/* A repeat is a launch that was not recorded, since its kernel's code shows that it has the events
 * of an earlier one, its original. The global addresses of each site lie further on by the distance
 * that the site's pointer has moved. */
#ifndef RACETAPE_MODEL_REPEATS_H
#define RACETAPE_MODEL_REPEATS_H

#include "analyzer/model/recording.h"

/* For the loader. A repeat whose records do not fit gets no original, and so lacks its events. */
void add_move(struct process *process, const struct rt_move *move);
void find_originals(struct process *process);

static inline bool has_moves(const struct launch *launch) {
    return launch->original && launch->record.moves;
}

/* Modulo 2^64, from the launch that sent the packets. */
static inline uint64_t distance_of(const struct launch *launch, uint32_t pointer) {
    for (size_t i = 0; launch->original && i < launch->record.moves; i++)
        if (launch->process->moves.items[launch->first_move + i].pointer == pointer)
            return launch->process->moves.items[launch->first_move + i].distance;
    return 0;
}

/* Equal for repeats with the same events. */
struct digest key_of_moves(const struct launch *repeat);

#endif
