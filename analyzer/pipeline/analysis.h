/* Runs the passes over a recording. Their results depend neither on the number of threads, nor on
 * the cache, nor on which results were reused. Tests hold the last by setting
 * RACETAPE_TEST_NO_REUSE, under which each launch and block is decoded and checked by itself. */
#ifndef RACETAPE_PIPELINE_ANALYSIS_H
#define RACETAPE_PIPELINE_ANALYSIS_H

#include "analyzer/cache/cache.h"
#include "analyzer/model/results.h"
#include "analyzer/pipeline/shards.h"

struct analysis {
    unsigned threads;
    struct cache *cache; /* May be NULL. */
    struct shard shard;  /* Then the cache entries are all that counts. */
    bool finds_spent;    /* The launches whose packets are needed no more. */
    /* If set, it tells another process since when packets are being read for results that the cache
     * lacks, and is 0 otherwise. */
    _Atomic double *reading_since;
};

/* Adds all findings, gaps and problems to fresh results. False if the recording has no packets, and
 * a cache entry is missing. */
bool run_analysis(struct results *results, const struct analysis *analysis);

/* Without findings, for commands that only ask what the trace holds. */
void run_summary(struct results *results);

#endif
