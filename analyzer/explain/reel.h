/* What a remedy is tried on: the accesses of all threads at the hazard's two places, and all that
 * orders them, in the scenes of an encounter. A long scene is cut down to a window around the
 * witness, which is sound, since only moves between two accesses can order them. */
#ifndef RACETAPE_EXPLAIN_REEL_H
#define RACETAPE_EXPLAIN_REEL_H

#include "analyzer/explain/encounter.h"

struct reel {
    const struct encounter *encounter;
    struct script script; /* Its times are even, which leaves room for new moves. */
    bool is_partial;
};

struct reel cut_reel(const struct encounter *encounter);

/* Adds the bytes on which the hazard's two places race. */
void find_contested_bytes(const struct reel *reel, struct ranges *bytes);

/* A reel with changes. It borrows the reel's accesses. */
struct rehearsal {
    const struct reel *reel;
    struct party first, second;
    struct script script;
    struct launch_facts facts;
    struct site_table table;
};

void rehearsal_begin(struct rehearsal *rehearsal, const struct reel *reel, unsigned first);
void rehearsal_end(struct rehearsal *rehearsal);

/* Pushes what is to stand in the place of one scene's moves onto the rehearsal's script. */
typedef void scene_editor(struct rehearsal *rehearsal, const struct move *moves, size_t count,
                          void *context);
void edit_scenes(struct rehearsal *rehearsal, scene_editor *editor, void *context);

static inline bool is_made_by(const struct rehearsal *rehearsal, const struct move *move,
                              struct party party) {
    return is_access_of(rehearsal->reel->encounter, &rehearsal->script, move, party);
}

typedef bool race_filter(const void *context, const struct collision *collision);

/* With a filter, only the races count that it accepts. */
bool still_races(const struct rehearsal *rehearsal, race_filter *filter, const void *context);

#endif
