/* Checks the launches of a process a window at a time. Each launch of a window is checked,
 * rechecked and finished: its findings join those of its kernel, and all else that was known of it
 * is dropped before the next window is read. */
#ifndef RACETAPE_PIPELINE_WINDOWS_H
#define RACETAPE_PIPELINE_WINDOWS_H

#include "analyzer/checks/concurrency.h"
#include "analyzer/pipeline/shards.h"
#include "analyzer/reader/context.h"
#include "analyzer/summary/facts.h"

/* Drops the summary and the facts of each launch, unless it is concurrent or has a finding. */
struct process_results check_in_windows(struct pass_context *context, struct summaries *summaries,
                                        struct launch_facts *facts,
                                        const struct concurrency *concurrency,
                                        struct shard_range range);

#endif
