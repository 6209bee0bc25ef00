/* A launch is spent once no record that may yet come can make an analysis read its packets, given
 * the cache of the present one. Then its chunks need not stay on the disk.
 *
 * First it must be settled: its facts are final. So it is whole, the host has waited for it,
 * nothing ran beside it, and none of the facts that depend on later launches bears on it. It has no
 * hazard either, which might have to be explained, and the launch that it duplicates is settled
 * too. */
#ifndef RACETAPE_PIPELINE_SPENT_LAUNCHES_H
#define RACETAPE_PIPELINE_SPENT_LAUNCHES_H

#include "analyzer/pipeline/windows.h"

/* By the launch's index, as far as that shows before the check. The caller discards both. */
bool *find_settled_launches(const struct summaries *summaries, struct surroundings surroundings);

/* Those that have repeats, or can still get some. */
bool *find_live_originals(const struct summaries *summaries, const struct timeline *timeline);

/* Ready when zeroed and given its first two. */
struct discarder {
    uint64_t kept_bytes;   /* The newest chunks stay, since packets may trail their launch's end. */
    const char *mark_path; /* Of a file to create with the first discarded chunk, or NULL. */
    struct map discarded;
};

/* Frees the disk space of the chunks that hold only spent launches, after it has committed the
 * cache. From then on, the trace seems damaged to an analysis without that cache. */
void discard_spent_chunks(struct discarder *discarder, const struct results *results,
                          struct cache *cache);

#endif
