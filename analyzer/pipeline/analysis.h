#ifndef RACETAPE_PIPELINE_ANALYSIS_H
#define RACETAPE_PIPELINE_ANALYSIS_H

#include "analyzer/cache/notebook.h"
#include "analyzer/pipeline/shards.h"

struct analysis {
    unsigned threads;
    struct notebook *notebook; /* May be NULL. */
    struct shard shard;        /* Then the notes are the only result. */
};

/* Adds findings, gaps and problems to the recording. They depend neither on the threads nor on the
 * notes. False if the recording has no packets, and a note is missing. */
bool run_analysis(struct recording *recording, const struct analysis *analysis);

/* All of it, without notes. */
void analyze_recording(struct recording *recording, unsigned threads);

#endif
