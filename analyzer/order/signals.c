#include "analyzer/order/builder.h"

/* The writes to one address since anything else has written there. */
struct signal {
    struct range bytes;
    VECTOR(uint32_t) writes;
};

static void forget_writes(struct signals *signals, struct range written) {
    if (ranges_overlap(&signals->bytes, written))
        FOR_EACH (signal, signals->list)
            if (overlap(signal->bytes, written))
                signal->writes.count = 0;
}

static void take_signal(struct signals *signals, struct range bytes, uint32_t number) {
    struct signal *signal = ITEM_OF(signals->list, signals->index, bytes.start);
    if (signal->bytes.end != bytes.end)
        signal->writes.count = 0;
    signal->bytes = bytes;
    PUSH(signal->writes) = number;
    ranges_insert(&signals->bytes, bytes);
}

static void take_work(struct timeline_builder *builder, uint32_t number) {
    struct signals *signals = &builder->signals;
    const struct work *work = work_numbered(&builder->timeline, number);
    if (work->kind == WORK_SIGNAL) {
        take_signal(signals, extent_of_side(transfer_of(work), true), number);
    } else if (work->is_hidden || work->kind == WORK_UNSEEN_WRITES) {
        forget_writes(signals, (struct range){0, UINT64_MAX});
    } else if (work->launch) {
        const struct footprint *footprint =
            &summary_of(builder->summaries, work->launch)->footprint;
        for (size_t part = FOOTPRINT_WRITES; part < FOOTPRINT_PARTS; part++)
            FOR_EACH (range, footprint->parts[part].list)
                forget_writes(signals, *range);
    } else {
        forget_writes(signals, extent_of_side(transfer_of(work), true));
    }
}

static bool ends_wait(const struct timeline *timeline, uint32_t write,
                      const struct rt_value_wait *wait) {
    uint64_t value = transfer_of(work_numbered(timeline, write))->value;
    uint64_t all = wait->size < sizeof value ? UINT32_MAX : UINT64_MAX;
    switch (wait->condition) {
    case RT_WAIT_AT_LEAST:
        return ((value - wait->value) & all) <= all / 2;
    case RT_WAIT_EQUAL:
        return value == wait->value;
    case RT_WAIT_AND:
        return value & wait->value;
    default:
        return ~(value | wait->value) & all;
    }
}

/* If the last writes all meet the condition, the wait may end with the first of them. If the very
 * last does not, the wait may be for one that is submitted later. */
uint32_t find_awaited_signal(struct timeline_builder *builder, const struct rt_value_wait *wait) {
    struct signals *signals = &builder->signals;
    const struct timeline *timeline = &builder->timeline;
    while (signals->works < timeline->works.count)
        take_work(builder, (uint32_t)++signals->works);
    uint32_t number = map_get(&signals->index, wait->address);
    const struct signal *signal = number ? &signals->list.items[number - 1] : NULL;
    if (!signal || signal->bytes.end != wait->address + wait->size)
        return 0;
    uint32_t first = 0;
    for (size_t i = signal->writes.count;
         i-- > 0 && ends_wait(timeline, signal->writes.items[i], wait);) {
        const struct work *write = work_numbered(timeline, signal->writes.items[i]);
        if (first && !is_before(timeline, write, work_numbered(timeline, first)))
            return 0;
        first = signal->writes.items[i];
    }
    return first;
}

void signals_release(struct signals *signals) {
    FOR_EACH (signal, signals->list)
        RELEASE(signal->writes);
    RELEASE(signals->list);
    RELEASE(signals->bytes.list);
    map_release(&signals->index);
}
