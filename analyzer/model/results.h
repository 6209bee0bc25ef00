/* What an analysis has found in a recording. The database is written from the two together. */
#ifndef RACETAPE_MODEL_RESULTS_H
#define RACETAPE_MODEL_RESULTS_H

#include "analyzer/model/findings.h"
#include "analyzer/model/recording.h"

/* What is left of a launch once it is finished. */
struct launch_result {
    uint64_t warp_events;
    uint32_t gaps;
    uint32_t global_gaps; /* Those for which a hazard in its global memory is undecided. */
    uint32_t blocks_read, blocks_checked;
    bool has_failed;
    bool has_flags;                    /* Or other synchronisation beyond barriers. */
    bool reuses_summary, reuses_check; /* Those of an earlier launch. */
};

struct process_results {
    struct launch_result *launches; /* By the launch's index. */
    struct findings *kernels;       /* By the kernel's index. */
    bool *is_spent; /* By the launch's index, or NULL. As in pipeline/spent_launches.h. */
};

/* Memory that is freed with the results: explanations, and texts from the cache. */
struct pool {
    VECTOR(void *) blocks;
};

struct results {
    const struct recording *recording;
    struct process_results *processes; /* By the process's index. */
    struct findings host_findings;     /* In which no kernel takes part. */
    struct locations locations;        /* The recording's, and those of calls in findings. */
    struct problems problems;          /* The recording's, and those in its packets. */
    struct pool pool;
    double packet_seconds; /* The part of the analysis that a cache would save. */
};

/* They hold what the records alone show. The recording must outlive them. */
struct results *results_create(const struct recording *recording);
void results_free(struct results *results);

static inline const struct launch_result *result_of(const struct results *results,
                                                    const struct launch *launch) {
    return &results->processes[launch->process->index].launches[launch->index];
}

/* Then the gaps of its events are no fault, and are not reported. */
static inline bool is_cut_by_limit(const struct launch *launch, uint32_t gaps) {
    return (gaps & GAP_INCOMPLETE) && launch->process->coverage.is_stopped;
}

uint32_t reported_gaps(const struct results *results, const struct launch *launch);

/* Of all kernels and of the host, merged. The caller releases them. */
struct findings all_findings(const struct results *results);

#endif
