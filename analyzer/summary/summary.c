#include "analyzer/summary/summary.h"

struct launch_result result_of_summary(const struct summaries *summaries,
                                       const struct launch *launch) {
    const struct summary *summary = summary_of(summaries, launch);
    return (struct launch_result){summary->warp_events,
                                  summary->gaps,
                                  .blocks_read = summary->blocks,
                                  .has_failed = has_failed(launch, summary),
                                  .has_flags = summary->sync >= SYNC_FLAGS,
                                  .reuses_summary = summaries->is_reused[launch->index]};
}

void summary_clear(struct summary *summary) {
    for (size_t part = 0; part < FOOTPRINT_PARTS; part++)
        RELEASE(summary->footprint.parts[part].list);
    RELEASE(summary->polled.list);
    RELEASE(summary->published.list);
    RELEASE(summary->heap.list);
    RELEASE(summary->frees.list);
    RELEASE(summary->crossed.list);
    RELEASE(summary->mixed.list);
    RELEASE(summary->non_coherent.list);
    RELEASE(summary->steady_sites);
    RELEASE(summary->freed.list);
    RELEASE(summary->inherited.list);
    RELEASE(summary->reused.list);
    RELEASE(summary->buffers.list);
    RELEASE(summary->signatures);
    RELEASE(summary->areas);
    *summary = (struct summary){summary->references};
}

void summaries_drop(struct summaries *summaries, const struct launch *launch) {
    struct summary *summary = summaries->launches[launch->index];
    summaries->launches[launch->index] = NULL;
    while (summary) {
        assert(summary->references > 0);
        if (--summary->references)
            return;
        struct summary *owner = summary->signature_owner;
        summary_clear(summary);
        discard(summary);
        summary = owner;
    }
}

void summaries_release(struct summaries *summaries) {
    FOR_EACH (launch, summaries->process->launches)
        summaries_drop(summaries, launch);
    for (size_t i = 0; i < summaries->process->kernels.count; i++)
        site_table_release(&summaries->tables[i]);
    discard(summaries->launches);
    discard(summaries->is_reused);
    discard(summaries->tables);
    RELEASE(summaries->heap.list);
}
