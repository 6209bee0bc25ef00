#include "analyzer/base/bundles.h"

#include "analyzer/base/parallel.h"

#include <string.h>

enum {
    FULL_BUNDLE = 1 << 15, /* Far more than are left of it once it is settled. */
};

void bundle_add(struct bundles *closed, struct bundle *open, const struct range *ranges,
                size_t count) {
    RESERVE(open->ranges.list, open->ranges.list.count + count);
    memcpy(open->ranges.list.items + open->ranges.list.count, ranges, count * sizeof *ranges);
    open->ranges.list.count += count;
    if (open->ranges.list.count >= FULL_BUNDLE)
        bundle_close(closed, open);
}

void bundle_close(struct bundles *closed, struct bundle *open) {
    if (!open->ranges.list.count)
        return;
    PUSH(closed->list) = *open;
    open->ranges = (struct ranges){0};
}

static void settle(void *context, unsigned worker, size_t index) {
    (void)worker;
    ranges_settle(&((struct bundles *)context)->list.items[index].ranges);
}

void bundles_deliver(struct bundles *closed, unsigned threads) {
    run_parallel(threads, closed->list.count, settle, closed);
    FOR_EACH (bundle, closed->list) {
        ranges_add_all(bundle->cover, &bundle->ranges);
        RELEASE(bundle->ranges.list);
    }
    RELEASE(closed->list);
}
