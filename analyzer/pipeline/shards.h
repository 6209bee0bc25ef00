/* Divides an analysis among its shards. All processes lie end to end on a line, each as long as its
 * part, and the line is cut into equal pieces. So a shard reads only the parts that it meets, and
 * divides the launches of those that it does not have to itself. */
#ifndef RACETAPE_PIPELINE_SHARDS_H
#define RACETAPE_PIPELINE_SHARDS_H

#include "analyzer/model/recording.h"

enum {
    MAX_SHARDS = 1 << 16,
};

struct shard {
    uint32_t index, count; /* From 0. Zero for a whole analysis. */
};

/* A process's place on the line, in shards. */
struct shard_range {
    struct shard shard;
    double start, end;
};

/* For each process. The caller discards them. */
struct shard_range *find_shard_ranges(const struct recording *recording, struct shard shard);

static inline bool has_part_of_process(struct shard_range range) {
    return (uint32_t)range.start <= range.shard.index && range.shard.index <= (uint32_t)range.end;
}

/* That one compares the launches of the process, and caches those that are not whole. */
static inline bool is_first_shard_of_process(struct shard_range range) {
    return (uint32_t)range.start == range.shard.index;
}

/* Whether the shard checks the launch that lies at this fraction of the process's work. */
static inline bool has_launch_at(struct shard_range range, double fraction) {
    double place = range.start + fraction * (range.end - range.start);
    return (uint32_t)(place < range.end ? place : range.end) == range.shard.index;
}

#endif
