/* What a shard holds beside its results: which shard of which trace it is, and in the first one all
 * of the trace but its packets. So a merge needs only the shards. */
#ifndef RACETAPE_CACHE_OUTLINE_H
#define RACETAPE_CACHE_OUTLINE_H

#include "analyzer/cache/note.h"
#include "analyzer/pipeline/shards.h"

struct label {
    struct shard shard;
    struct digest trace;
};

/* After the shard's analysis. */
void remember_shard(struct notebook *notebook, struct recording *recording, struct shard shard);

/* False if the analysis has not ended, or was that of another version. */
bool recall_label(struct notebook *notebook, struct label *label);

/* The trace, without its packets. It must outlive the recording. */
struct rt_trace *recall_outline(struct notebook *notebook);
void outline_free(struct rt_trace *trace);
struct recording *recording_of_outline(struct notebook *notebook, struct rt_trace *trace);

/* Adds what the shard has found wrong with the trace. */
void recall_problems(struct notebook *notebook, uint32_t shard, struct recording *recording);

#endif
