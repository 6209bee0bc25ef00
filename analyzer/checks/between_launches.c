#include "analyzer/checks/between_launches.h"

#include "analyzer/model/footprints.h"

/* What a stream has been given since the host last waited for it. */
struct busy_stream {
    const struct launch *last;
    struct footprint footprint;
    bool settled;
};

struct busy_streams {
    VECTOR(struct busy_stream) list;
};

/* A sync without a context stands for all. */
static void wait_for(struct busy_streams *streams, struct rt_sync sync) {
    size_t kept = 0;
    FOR_EACH (stream, streams->list) {
        const struct rt_launch *last = &stream->last->record;
        if ((!sync.context || last->context == sync.context) &&
            (!sync.stream || last->stream == sync.stream))
            footprint_release(&stream->footprint);
        else
            streams->list.items[kept++] = *stream;
    }
    streams->list.count = kept;
}

static bool starts_early(const struct launch *launch) {
    return (launch->record.flags & RT_LAUNCH_EARLY) &&
           !(launch->kernel->flags & RT_KERNEL_WAITS_FIRST);
}

static void submit(struct busy_streams *streams, struct launch *launch) {
    struct busy_stream *own = NULL;
    FOR_EACH (stream, streams->list) {
        if (stream->last->record.stream == launch->record.stream) {
            own = stream;
            continue;
        }
        if (!stream->settled)
            footprint_settle(&stream->footprint);
        stream->settled = true;
        if (footprints_may_conflict(&launch->footprint, &stream->footprint))
            launch->gaps |= GAP_OTHER_STREAM;
    }
    if (own && starts_early(launch) &&
        footprints_may_conflict(&launch->footprint, &own->last->footprint))
        launch->gaps |= GAP_EARLY_LAUNCH;
    if (!own) {
        own = &PUSH(streams->list);
        *own = (struct busy_stream){0};
    }
    own->last = launch;
    own->settled = false;
    footprint_add_all(&own->footprint, &launch->footprint);
}

void mark_unordered_launches(struct process *process) {
    struct busy_streams streams = {0};
    size_t syncs = 0;
    FOR_EACH (launch, process->launches) {
        while (syncs < launch->syncs)
            wait_for(&streams, process->syncs.items[syncs++]);
        if (!launch->failed)
            submit(&streams, launch);
    }
    wait_for(&streams, (struct rt_sync){0});
    RELEASE(streams.list);
}
