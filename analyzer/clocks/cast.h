/* The threads of one cluster while its scene is played, and what each of them knows. */
#ifndef RACETAPE_CLOCKS_CAST_H
#define RACETAPE_CLOCKS_CAST_H

#include "analyzer/clocks/script.h"
#include "analyzer/clocks/tree_clocks.h"

/* Between which threads a release and an acquire work. */
enum level {
    LEVEL_BLOCK,
    LEVEL_CLUSTER,
    LEVEL_DEVICE,
    LEVEL_COUNT,
};

enum {
    ENTRIES_PER_AGENT = RT_BLOCK_WARPS * RT_WARP_LANES,
    ENTRIES_PER_BLOCK = AGENT_KINDS * ENTRIES_PER_AGENT,
};

/* What a thread's fences have done at each level. */
struct fences {
    tree_clock released[LEVEL_COUNT]; /* What it knew at the last; its own time is apart. */
    uint32_t released_at[LEVEL_COUNT];
    tree_clock observed[LEVEL_COUNT]; /* What it will know after the next. */
};

/* What threads leave for others. A fence on one side of a barrier serves a flag on the other. */
struct legacy {
    tree_clock known;
    tree_clock released[LEVEL_COUNT], observed[LEVEL_COUNT];
};

struct warp_knowledge {
    tree_clock known[RT_WARP_LANES];
    uint32_t fenced_lanes; /* The others' fences are not initialised. */
    struct fences fences[RT_WARP_LANES];
};

struct cast {
    struct clock_pool *pool;
    uint32_t first_seat; /* The blocks of all scenes that are played together have a seat each. */
    uint32_t blocks, warps_per_block;
    struct warp_knowledge *warps;
    VECTOR(struct legacy) slots;
};

void cast_begin(struct cast *cast, struct clock_pool *pool, const struct launch_facts *facts,
                uint32_t first_seat);
void cast_end(struct cast *cast);

static inline struct warp_knowledge *knowledge_of(const struct cast *cast, struct place place) {
    return &cast->warps[place.rank * cast->warps_per_block + place.warp];
}

struct fences *fences_of(struct warp_knowledge *warp, unsigned lane);

/* The entries of one agent of each of the lanes. */
struct clock_part entries_of(const struct cast *cast, struct place place, enum agent agent,
                             uint32_t lanes);
struct clock_part entry_of_mbarrier(const struct cast *cast, uint32_t mbarrier);

/* Adds to `clock` what the lanes know of others. */
void cast_gather(const struct cast *cast, struct place place, uint32_t lanes, tree_clock *clock);

/* The same, with all that they have done before the move. */
void cast_give(const struct cast *cast, const struct move *move, tree_clock *clock);
void cast_take(const struct cast *cast, const struct move *move, tree_clock clock);

/* Adds to `clock` what the lanes' fences have released at a level. */
void cast_gather_released(const struct cast *cast, struct place place, uint32_t lanes,
                          unsigned level, tree_clock *clock);

/* Makes the move's lanes know of the part's accesses before `time`. */
void cast_raise(const struct cast *cast, const struct move *move, struct clock_part part,
                uint32_t time);

/* For moves that concern neither memory nor fences. */
void cast_play(struct cast *cast, const struct move *move);

#endif
