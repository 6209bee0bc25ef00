/* How the model's types are written to cache entries. The numbers of frames and locations shift
 * when an earlier part of the trace grows, so they are stored relative to their process. */
#ifndef RACETAPE_CACHE_CODECS_H
#define RACETAPE_CACHE_CODECS_H

#include "analyzer/cache/cache.h"
#include "analyzer/model/results.h"

void serialize_ranges(struct cache_entry *entry, struct ranges *ranges);
uint32_t serialize_frame(struct cache_entry *entry, const struct process *process, uint32_t frame);

/* The findings lie within the launch. Texts that are read go into the pool. */
void serialize_findings(struct cache_entry *entry, struct pool *pool, const struct launch *launch,
                        struct findings *findings);

#endif
