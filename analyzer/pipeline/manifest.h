/* What a shard holds beside its results: which shard of which trace it is, the problems that it
 * met, and in the first shard all of the trace but its packets. So a merge needs only the shards.
 */
#ifndef RACETAPE_PIPELINE_MANIFEST_H
#define RACETAPE_PIPELINE_MANIFEST_H

#include "analyzer/cache/cache.h"
#include "analyzer/model/results.h"
#include "analyzer/pipeline/shards.h"

struct shard_manifest {
    struct shard shard;
    struct digest trace;
};

/* After the shard's analysis. */
void store_manifest(struct cache *cache, struct results *results, struct shard shard);

/* False if the analysis has not ended, or was that of another version. */
bool load_manifest(struct cache *cache, struct shard_manifest *manifest);

/* The trace's parts and chunks, without their content. It must outlive the recording. */
struct rt_trace *load_trace_index(struct cache *cache);
void trace_index_free(struct rt_trace *trace);
struct recording *recording_of_shards(struct cache *cache, struct rt_trace *trace);

/* Adds what a shard has found wrong with the trace. */
/* False if the shard has lost them. */
bool load_problems(struct cache *cache, uint32_t shard, struct problems *problems);

#endif
