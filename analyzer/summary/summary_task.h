/* What the summary pass keeps for a launch that it reads or loads. */
#ifndef RACETAPE_SUMMARY_SUMMARY_TASK_H
#define RACETAPE_SUMMARY_SUMMARY_TASK_H

#include "analyzer/reader/blocks.h"
#include "analyzer/summary/block_summary.h"
#include "analyzer/summary/equal_packets.h"

struct summary_task {
    struct launch_task task;
    struct summary *summary;
    struct site_table *table;
    struct launch_history *history;
    struct gathering *gathering;
};

static inline struct ranges *list_of(struct summary *summary, size_t list) {
    if (list < FOOTPRINT_PARTS)
        return &summary->footprint.parts[list];
    if (list >= LIST_HEAP)
        return list == LIST_HEAP ? &summary->heap : &summary->frees;
    return list == LIST_POLLED ? &summary->polled : &summary->published;
}

/* Any launch may be the one that shows which load feeds a compare-and-swap. The first counts. */
static inline void set_feed(struct site_table *table, size_t load, uint32_t cas) {
    if (!table->classes.items[load].cas)
        table->classes.items[load].cas = cas;
}

/* In gathering.c. What all launches share on the way from their blocks to their summaries. */
struct gatherer {
    struct summarizer *workers;
    struct pending_batches pending;
};

/* As `gather` and `collect` of struct block_pass, and then for the launches that have ended. */
void gather_block(const struct gatherer *gatherer, const struct block *block,
                  struct block_summary *found);
bool collect_block(struct gatherer *gatherer, const struct block *block,
                   const struct block_summary *found);
void end_gatherings(struct gatherer *gatherer, const struct launch_tasks *ended, unsigned threads);

/* In summary_entries.c: the cache's entry of a task. */
struct digest key_of_summary(const struct launch *launch);
void serialize_summary(struct cache_entry *entry, void *subject);

#endif
