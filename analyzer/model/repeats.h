/* A repeat is a launch that was not recorded, since its kernel's code shows that it has the events
 * of an earlier one, its original. The global addresses of each site lie further on by the distance
 * that the site's pointer has moved. */
#ifndef RACETAPE_MODEL_REPEATS_H
#define RACETAPE_MODEL_REPEATS_H

#include "analyzer/model/recording.h"

/* Gives each launch its config, once the moves that follow its record are known. Ready when zeroed.
 */
struct config_builder {
    struct launch_config *next; /* That of the last launch. */
    size_t room;                /* For its moves. */
    uint64_t announced_moves;
    struct digest_table known; /* Of the repeats so far: 1 + an index among the process's. */
};

/* These are for the loader. The first returns a config to complete, and the launch must be pushed
 * before the next call. */
struct launch_config *begin_config(struct config_builder *builder, struct process *process,
                                   const struct rt_launch *record, const struct kernel *kernel);
void add_move(struct config_builder *builder, const struct process *process,
              const struct rt_move *move);
void end_configs(struct config_builder *builder, struct process *process);

/* Once all is loaded, for each launch in turn. A repeat whose records do not fit gets no original,
 * and so lacks its events. */
void find_original(struct process *process, struct launch *launch);

static inline bool has_moves(const struct launch *launch) {
    return launch->original && launch->config->move_count;
}

/* Modulo 2^64, from the launch that sent the packets. */
static inline uint64_t distance_of(const struct launch *launch, uint32_t pointer) {
    for (size_t i = 0; launch->original && i < launch->config->move_count; i++)
        if (launch->config->moves[i].pointer == pointer)
            return launch->config->moves[i].distance;
    return 0;
}

/* Equal for repeats with the same events. */
struct digest key_of_moves(const struct launch *repeat);

#endif
