#include "analyzer/checks/stale_repeats.h"

struct original {
    size_t writes_seen;
    bool is_stale;
};

static bool decides(const struct summary *summary, struct range range) {
    FOR_EACH (buffer, summary->buffers.list)
        if (overlap(buffer->deciding, range))
            return true;
    return false;
}

static struct ranges deciding_memory(const struct summaries *summaries) {
    struct ranges all = {0};
    FOR_EACH (launch, summaries->process->launches)
        if (launch->original)
            FOR_EACH (buffer, summary_of(summaries, launch)->buffers.list)
                ranges_insert(&all, buffer->deciding);
    return all;
}

/* `writes` is in the order of the timeline, and never normalized. */
static void note_write(struct ranges *writes, const struct ranges *deciding, struct range range) {
    if (ranges_overlap(deciding, range))
        PUSH_LONG(writes->list) = range;
}

static bool is_stale(struct original *original, const struct summary *summary,
                     const struct ranges *writes) {
    while (!original->is_stale && original->writes_seen < writes->list.count)
        original->is_stale = decides(summary, writes->list.items[original->writes_seen++]);
    return original->is_stale;
}

void find_stale_repeats(const struct timeline *timeline, const struct summaries *summaries,
                        uint32_t *gaps) {
    struct ranges deciding = deciding_memory(summaries);
    if (!deciding.list.count)
        return;
    struct original *originals = zeroed_long(summaries->process->launches.count, sizeof *originals);
    struct ranges writes = {0};
    FOR_EACH (work, timeline->works) {
        if (work->kind == WORK_COPY || work->kind == WORK_FILL || work->kind == WORK_SIGNAL)
            note_write(&writes, &deciding, extent_of_side(transfer_of(work), true));
        if (work->kind != WORK_KERNEL)
            continue;
        const struct launch *launch = work->launch;
        const struct summary *summary = summary_of(summaries, launch);
        if (!launch->original)
            originals[launch->index].writes_seen = writes.list.count;
        FOR_EACH (buffer, summary->buffers.list)
            note_write(&writes, &deciding, buffer->written);
        if (launch->original && is_stale(&originals[launch->original->index], summary, &writes))
            gaps[launch->index] |= GAP_STALE_REPEAT;
    }
    RELEASE(writes.list);
    RELEASE(deciding.list);
    discard(originals);
}
