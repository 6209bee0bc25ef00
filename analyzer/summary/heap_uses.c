/* What each launch frees of the device heap, and where it may get one address twice. The event of
 * a free has no size, so that comes from the launch which took the memory. */
#include "analyzer/summary/summary.h"

static void insert_overlapping(struct ranges *into, const struct ranges *whole,
                               const struct ranges *parts) {
    FOR_EACH (range, whole->list)
        if (ranges_overlap(parts, *range))
            ranges_insert(into, *range);
}

static bool takes_each_byte_once(const struct summary *summary) {
    uint64_t bytes = 0;
    FOR_EACH (range, summary->heap.list)
        bytes += range->end - range->start;
    return bytes == summary->malloc_bytes;
}

/* `live` covers what earlier launches may have left allocated. */
static void take_launch(struct summary *summary, struct ranges *live) {
    insert_overlapping(&summary->inherited, live, &summary->frees);
    insert_overlapping(&summary->freed, live, &summary->frees);
    insert_overlapping(&summary->freed, &summary->heap, &summary->frees);
    insert_overlapping(&summary->reused, &summary->heap, &summary->inherited);
    bool has_all_frees = summary->frees.list.count && !(summary->gaps & GAP_INCOMPLETE);
    if (!takes_each_byte_once(summary))
        insert_overlapping(&summary->reused, &summary->heap,
                           has_all_frees ? &summary->frees : &summary->heap);
    FOR_EACH (range, summary->heap.list)
        if (!ranges_overlap(&summary->frees, *range) || ranges_overlap(&summary->reused, *range))
            ranges_add(live, *range);
    ranges_normalize(live);
}

void find_heap_uses(const struct summaries *summaries) {
    struct ranges live = {0};
    FOR_EACH (launch, summaries->process->launches) {
        struct summary *summary = summaries->launches[launch->index];
        if (summary->heap.list.count || summary->frees.list.count)
            take_launch(summary, &live);
    }
    RELEASE(live.list);
}
