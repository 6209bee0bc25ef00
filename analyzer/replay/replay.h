/* Replays the events of one unit (facts.h): matches its warps and lanes at their barriers, checks
 * each access by itself, and hands the accesses to the cheapest detector that will do. */
#ifndef RACETAPE_REPLAY_REPLAY_H
#define RACETAPE_REPLAY_REPLAY_H

#include "analyzer/accesses/races.h"
#include "analyzer/clocks/set_prefilter.h"
#include "analyzer/replay/equivalent_blocks.h"

/* A worker keeps one for all its units. */
struct replayer {
    const struct locations *locations;
    bool reuses; /* Whether it takes shortcuts. Only tests say no. */
    struct equivalent_blocks equivalent;
    struct block_replay *blocks[MAX_CLUSTER_BLOCKS]; /* By rank. */
    struct trace_builder builder;
    struct set_prefilter prefilter;
    struct ticket_queue tickets; /* A holder is RT_BLOCK_WARPS times the rank, plus the warp. */
    struct clock_pool pool;
    bool only_builds, keeps_flags; /* The first skips the checks of single accesses. */
    const struct ranges *wanted;   /* If set, other accesses may be left out of what it builds. */
};

struct replayer *replayers_create(const struct locations *locations, unsigned threads, bool reuses);
void replayers_free(struct replayer *replayers, unsigned threads);

/* Fills an empty result. In a launch with flags, errors and warnings are only candidates. */
void check_unit(struct replayer *replayer, const struct launch_facts *facts,
                const struct block *blocks, struct check_result *result);

/* Checks nothing, appends the unit to `trace` as append_unit does, and returns its gaps. With
 * `wanted`, needless operations go too. Without, even accesses to flags that cannot race stay. */
uint32_t trace_unit(struct replayer *replayer, const struct launch_facts *facts,
                    const struct block *blocks, const struct ranges *wanted,
                    struct linear_trace *trace);

#endif
