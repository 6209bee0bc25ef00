/* Checks a block, or the blocks of a cluster together, with the cheapest means that will do. */
#ifndef RACETAPE_REPLAY_SCENES_H
#define RACETAPE_REPLAY_SCENES_H

#include "analyzer/clocks/tree_clocks.h"
#include "analyzer/replay/block_replay.h"

/* A worker keeps one for all its scenes.  */
struct scene_checker {
    const struct locations *locations;
    bool reuses; /* Whether a clean block stands for those with its key. */
    struct ensemble ensemble;
    struct clock_pool pool;
    struct digest_table clean_looks;
};

/* In a launch with flags, errors and warnings are only suspects so far. */
void check_scene(struct scene_checker *checker, const struct launch_facts *facts,
                 const struct block *blocks, struct block_result *result);

/* The script is valid until the checker's next use. */
const struct script *write_scene(struct scene_checker *checker, const struct launch_facts *facts,
                                 const struct block *blocks, struct block_result *result);

struct scene_checker *scene_checkers_create(const struct locations *locations, unsigned threads,
                                            bool reuses);
void scene_checkers_free(struct scene_checker *checkers, unsigned threads);

#endif
