/* Checks the launches of a process a window at a time. Each launch of a window is checked,
 * rechecked and finished: its findings join those of its kernel, and all else that was known of it
 * is dropped before the next window is read. */
#ifndef RACETAPE_PIPELINE_WINDOWS_H
#define RACETAPE_PIPELINE_WINDOWS_H

#include "analyzer/checks/concurrency.h"
#include "analyzer/pipeline/shards.h"
#include "analyzer/reader/context.h"
#include "analyzer/summary/facts.h"

/* What other work means for each launch, by its index. */
struct surroundings {
    const struct concurrency *concurrency;
    struct memory_states memory;
    uint32_t *gaps;
    bool *is_settled; /* May be NULL. The check takes back those that it shows not to be. */
};

/* Fills `results`. A launch that is concurrent or has a finding keeps its summary, and gets its
 * facts in `kept_facts`, which is zeroed. */
void check_in_windows(struct pass_context *context, struct summaries *summaries,
                      struct surroundings surroundings, struct shard_range range,
                      struct launch_facts *kept_facts, struct process_results *results);

#endif
