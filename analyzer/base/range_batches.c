#include "analyzer/base/range_batches.h"

#include "analyzer/base/parallel.h"

#include <assert.h>
#include <string.h>

enum {
    FULL_BATCH = 1 << 15, /* Far more than are left of it once it is normalized. */
};

void range_batch_add(struct pending_batches *closed, struct range_batch *open,
                     const struct range *ranges, size_t count) {
    assert(open->cover);
    if (!open->is_borrower)
        PUSH(closed->borrowers) = open;
    open->is_borrower = true;
    PUSH(open->borrowed) = (struct range_slice){ranges, count};
    open->count += count;
    if (open->count >= FULL_BATCH)
        range_batch_close(closed, open);
}

void range_batch_close(struct pending_batches *closed, struct range_batch *open) {
    if (!open->count)
        return;
    PUSH(closed->list) = *open;
    *open = (struct range_batch){open->cover, .is_borrower = open->is_borrower};
}

static void copy_borrowed(struct range_batch *batch) {
    FOR_EACH (slice, batch->borrowed) {
        RESERVE(batch->ranges.list, batch->count);
        memcpy(batch->ranges.list.items + batch->ranges.list.count, slice->items,
               slice->count * sizeof *slice->items);
        batch->ranges.list.count += slice->count;
    }
    assert(batch->ranges.list.count == batch->count);
    RELEASE(batch->borrowed);
    batch->is_borrower = false;
}

static void prepare(void *context, unsigned worker, size_t index) {
    (void)worker;
    const struct pending_batches *closed = context;
    if (index >= closed->list.count) {
        copy_borrowed(closed->borrowers.items[index - closed->list.count]);
        return;
    }
    copy_borrowed(&closed->list.items[index]);
    ranges_normalize(&closed->list.items[index].ranges);
}

void merge_range_batches(struct pending_batches *closed, unsigned threads) {
    run_parallel(threads, closed->list.count + closed->borrowers.count, prepare, closed);
    RELEASE(closed->borrowers);
    FOR_EACH (batch, closed->list) {
        ranges_add_all(batch->cover, &batch->ranges);
        RELEASE(batch->ranges.list);
    }
    RELEASE(closed->list);
}
