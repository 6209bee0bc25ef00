/* The summary pass. It decodes every event of a process, and finds for each launch whether the
 * trace holds all of it, its footprint, its shared memory and how it synchronises; and for each
 * kernel which loads belong to a compare-and-swap loop. */
#ifndef RACETAPE_SUMMARY_SUMMARIZE_H
#define RACETAPE_SUMMARY_SUMMARIZE_H

#include "analyzer/reader/context.h"
#include "analyzer/summary/summary.h"

/* Only summaries of whole launches are cached, unless `caches_all` says that a merge needs more. */
struct summaries summarize_launches(struct pass_context *context, const struct process *process,
                                    bool caches_all);

#endif
