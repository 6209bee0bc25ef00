#include "analyzer/replay/survey.h"

#include "analyzer/base/parallel.h"
#include "analyzer/model/footprints.h"
#include "analyzer/replay/streams.h"

#include <inttypes.h>

enum {
    RECENT_LOADS = 8,
};

struct feed {
    uint32_t load, swap;
};

struct block_survey {
    struct footprint footprint;
    struct ranges polled, published, heap;
    struct range shared;
    VECTOR(struct feed) feeds;
    uint64_t warp_events;
    uint32_t gaps;
    enum sync sync;
    bool has_fences, has_cluster_barriers;
};

struct recent_loads {
    struct recent_load {
        struct rt_shape shape;
        uint64_t address;
        uint32_t site;
        uint8_t flags;
    } loads[RECENT_LOADS];
    size_t count;
};

static void note_feed(struct block_survey *survey, struct feed feed) {
    for (size_t i = survey->feeds.count; i-- > 0;)
        if (survey->feeds.items[i].load == feed.load)
            return;
    PUSH(survey->feeds) = feed;
}

/* The load that feeds a compare-and-swap is the last one by that lane of that address. */
static void find_feed(struct block_survey *survey, const struct recent_loads *recent,
                      const struct rt_event *swap, uint32_t site) {
    unsigned lane = (unsigned)__builtin_ctz(swap->shape.lanes);
    for (size_t back = 1; back <= RECENT_LOADS && back <= recent->count; back++) {
        const struct recent_load *load = &recent->loads[(recent->count - back) % RECENT_LOADS];
        if ((load->shape.lanes >> lane & 1) && !((load->flags ^ swap->flags) & RT_ACCESS_SHARED) &&
            load->address + (uint64_t)rt_lane_offset(&load->shape, lane) == swap->address) {
            note_feed(survey, (struct feed){load->site, site});
            return;
        }
    }
}

static bool may_poll(const struct site *site) {
    return site->scope >= RT_SCOPE_DEVICE && site->operation != RT_OP_STORE &&
           !(site->flags & (RT_SITE_NO_RESULT | RT_SITE_ASYNC_PROXY));
}

static bool publishes(const struct site *site) {
    return (site->operation == RT_OP_STORE && site->scope) || (site->flags & RT_SITE_EXCHANGE);
}

static struct range shared_memory_of(const struct kernel *kernel, uint32_t dynamic_bytes) {
    return (struct range){kernel->shared_start,
                          kernel->shared_end + dynamic_bytes + kernel->shared_slack};
}

static void survey_access(struct block_survey *survey, const struct kernel *kernel,
                          struct recent_loads *recent, const struct rt_event *event,
                          uint32_t index) {
    const struct site *site = &kernel->sites.items[index];
    if (!(event->flags & RT_ACCESS_SHARED)) {
        struct range extent = extent_of_event(event);
        ranges_add(&survey->footprint.parts[footprint_part_of(site, event->flags)], extent);
        if (may_poll(site))
            ranges_add(&survey->polled, extent);
        if (publishes(site))
            ranges_add(&survey->published, extent);
    }
    if (site->flags & (RT_SITE_TRANSFER | RT_SITE_MATRIX | RT_SITE_BULK_GROUP))
        survey->sync = SYNC_SCRIPTED;
    /* Only new shapes stand in the order of execution; runs grow out of turn. */
    if (site->operation == RT_OP_COMPARE_AND_SWAP && !event->continues)
        find_feed(survey, recent, event, index);
    else if (site->operation == RT_OP_LOAD && kernel->has_compare_and_swap)
        recent->loads[recent->count++ % RECENT_LOADS] =
            (struct recent_load){event->shape, event->address, index, event->flags};
}

static enum sync sync_of(const struct rt_event *event) {
    switch (event->kind) {
    case RT_EVENT_ACCESS:
        return (event->flags & RT_ACCESS_SHARED) && names_peer(event) ? SYNC_SCRIPTED
                                                                      : SYNC_BARRIERS;
    case RT_EVENT_FENCE:
    case RT_EVENT_PROXY_FENCE:
        return SYNC_BARRIERS;
    case RT_EVENT_PUBLISH:
    case RT_EVENT_OBSERVE:
        return SYNC_FLAGS;
    default:
        return event->kind >= RT_EVENT_ARRIVE ? SYNC_SCRIPTED : SYNC_BARRIERS;
    }
}

static void note_sync(enum sync *most, enum sync sync) {
    *most = sync > *most ? sync : *most;
}

static void survey_warp(struct block_survey *survey, struct streams *streams, unsigned warp) {
    struct recent_loads recent;
    recent.count = 0;
    uint32_t site = NO_SITE;
    for (const struct rt_event *event; (event = next_event(streams, warp, &site));) {
        survey->warp_events += event->kind == RT_EVENT_ACCESS ? event->count : 1;
        note_sync(&survey->sync, sync_of(event));
        survey->has_fences |=
            event->kind == RT_EVENT_FENCE || (event->kind == RT_EVENT_PUBLISH && event->argument);
        survey->has_cluster_barriers |= event->kind == RT_EVENT_CLUSTER_WAIT;
        if (event->kind > RT_EVENT_AWAIT_BULK)
            survey->gaps |= GAP_NEWER_FEATURE;
        else if (site == NO_SITE && event->kind <= RT_EVENT_BARRIER)
            survey->gaps |= GAP_UNKNOWN_SITE;
        else if (event->kind == RT_EVENT_ACCESS)
            survey_access(survey, streams->kernel, &recent, event, site);
        else if (is_unfollowed_tensor_copy(event))
            survey->gaps |= GAP_TENSOR_MAP;
        else if (event->kind == RT_EVENT_BARRIER)
            recent.count = 0;
        else if (event->kind == RT_EVENT_MALLOC && event->operands[0])
            ranges_add(&survey->heap,
                       (struct range){event->operands[0], event->operands[0] + event->operands[1]});
        else if (event->kind == RT_EVENT_DYNAMIC_SHARED)
            survey->shared = shared_memory_of(streams->kernel, event->argument);
    }
    if (!streams->warps[warp].whole)
        survey->gaps |= GAP_INCOMPLETE;
}

static void examine(void *context, unsigned worker, const struct block *block, void *result) {
    struct streams *streams = (struct streams *)context + worker;
    streams_open(streams, block);
    for (unsigned warp = 0; warp < warps_per_block(block->launch); warp++)
        survey_warp(result, streams, warp);
    footprint_settle(&((struct block_survey *)result)->footprint);
}

static void collect(void *context, const struct block *block, void *result) {
    (void)context;
    struct block_survey *survey = result;
    struct launch *launch = block->launch;
    launch->blocks_seen++;
    launch->gaps |= survey->gaps;
    launch->warp_events += survey->warp_events;
    note_sync(&launch->sync, survey->sync);
    launch->has_fences |= survey->has_fences;
    launch->has_cluster_barriers |= survey->has_cluster_barriers;
    footprint_add_all(&launch->footprint, &survey->footprint);
    ranges_add_all(&launch->polled, &survey->polled);
    ranges_add_all(&launch->published, &survey->published);
    ranges_add_all(&launch->process->heap, &survey->heap);
    if (survey->shared.end)
        launch->shared = survey->shared;
    FOR_EACH (feed, survey->feeds)
        if (!launch->kernel->sites.items[feed->load].feeds)
            launch->kernel->sites.items[feed->load].feeds = feed->swap + 1;
    footprint_release(&survey->footprint);
    RELEASE(survey->polled.list);
    RELEASE(survey->published.list);
    RELEASE(survey->heap.list);
    RELEASE(survey->feeds);
}

static void finish_launches(struct recording *recording, struct process *process) {
    uint64_t incomplete = 0;
    ranges_settle(&process->heap);
    FOR_EACH (launch, process->launches) {
        footprint_settle(&launch->footprint);
        ranges_settle(&launch->polled);
        ranges_settle(&launch->published);
        launch->failed &= launch->blocks_seen == 0;
        if (launch->blocks_seen != launch->blocks && !launch->failed &&
            !(launch->gaps & GAP_TOO_LARGE))
            launch->gaps |= GAP_INCOMPLETE;
        if (launch->sync == SYNC_FLAGS && launch->cluster_blocks > 1)
            launch->sync = SYNC_SCRIPTED;
        if ((launch->gaps & GAP_INCOMPLETE) && launch->sync >= SYNC_FLAGS)
            launch->gaps |= GAP_BROKEN_ORDER;
        incomplete += (launch->gaps & GAP_INCOMPLETE) != 0;
    }
    if (incomplete)
        add_problem(recording,
                    format_text("%s: events are missing from %" PRIu64
                                " of %zu launches, which were lost or did not end",
                                process->part->name, incomplete, process->launches.count));
}

void survey_process(struct replay *replay, struct process *process) {
    struct streams *streams = zeroed(replay->threads, sizeof *streams);
    struct pass pass = {streams,  sizeof(struct block_survey), NULL, examine, collect, NULL,
                        "reading"};
    replay_blocks(replay, process, &pass);
    finish_launches(replay->recording, process);
    for (unsigned worker = 0; worker < replay->threads; worker++)
        streams_release(&streams[worker]);
    free(streams);
}

void survey_recording(struct recording *recording) {
    struct replay replay = {.recording = recording, .threads = default_threads()};
    progress_start(&replay.progress);
    FOR_EACH (process, recording->processes)
        survey_process(&replay, *process);
    progress_end(&replay.progress);
}
