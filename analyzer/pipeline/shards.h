/* Deals the work of an analysis to its shards. All processes lie end to end on a line, each as long
 * as its part, and the line is cut into equal pieces. So a shard reads only the parts that it
 * meets, and shares out the launches of those that it does not have to itself. */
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
struct stint {
    double start, end;
};

/* For each process. The caller discards them. */
struct stint *find_stints(const struct recording *recording, struct shard shard);

bool takes_part(struct shard shard, struct stint stint);

/* One shard compares the launches of the process, and notes those that are not whole. */
bool leads(struct shard shard, struct stint stint);

/* Sets `is_elsewhere`, once the twins are found. */
void deal_launches(struct process *process, struct shard shard, struct stint stint);

#endif
