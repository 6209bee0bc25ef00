/* Checks a block, or the blocks of a cluster together, with the cheapest means that will do. */
#ifndef RACETAPE_REPLAY_SCENES_H
#define RACETAPE_REPLAY_SCENES_H

#include "analyzer/clocks/tree_clocks.h"
#include "analyzer/replay/block_replay.h"

/* A worker keeps one for all its scenes. Ready when zeroed and given `locations`. */
struct scene_checker {
    const struct locations *locations;
    struct ensemble ensemble;
    struct clock_pool pool;
    struct digest_table clean_looks;
};

/* In a launch with flags, errors and warnings are only suspects so far. */
void check_scene(struct scene_checker *checker, const struct block *blocks,
                 struct block_result *result);

/* The script is valid until the checker's next use. */
const struct script *write_scene(struct scene_checker *checker, const struct block *blocks,
                                 struct block_result *result);

struct scene_checker *scene_checkers_create(const struct replay *replay);
void scene_checkers_free(struct scene_checker *checkers, const struct replay *replay);

#endif
