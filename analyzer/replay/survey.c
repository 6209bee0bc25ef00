#include "analyzer/replay/survey.h"

#include "analyzer/base/bundles.h"
#include "analyzer/base/parallel.h"
#include "analyzer/checks/look_alikes.h"
#include "analyzer/model/footprints.h"
#include "analyzer/replay/event_digests.h"
#include "analyzer/replay/passages.h"
#include "analyzer/replay/repeats.h"
#include "analyzer/replay/streams.h"

#include <inttypes.h>

enum {
    RECENT_LOADS = 8,
    KNOWN_PASSAGES = 1 << 12,
};

struct feed {
    uint32_t load, swap;
};

/* Lists of ranges, beside the parts of the footprint. */
enum {
    LIST_POLLED = FOOTPRINT_PARTS,
    LIST_PUBLISHED,
    LIST_HEAP,
    LIST_COUNT,
};

struct block_survey {
    struct range shared;
    uint64_t warp_events;
    uint32_t gaps;
    enum sync sync;
    bool has_fences, has_cluster_barriers;
    struct block_digests digests;

    /* Its lists and feeds lie in those that its surveyor keeps for the batch. */
    unsigned worker;
    uint32_t range_counts[LIST_COUNT], feed_count;
    size_t first_range, first_feed;
};

/* All that the events of a passage add to a survey. */
struct known_passage {
    struct digest digest;
    uint64_t warp_events;
    uint32_t gaps;
    enum sync sync;
};

/* A worker keeps one for all its blocks, so that a block needs no memory of its own. */
struct surveyor {
    struct block_survey block;
    struct ranges lists[LIST_COUNT];
    VECTOR(struct range) batch_ranges;
    VECTOR(struct feed) batch_feeds;
    struct event_digester digester;
    struct digester passage_digester;
    struct known_passage passages[KNOWN_PASSAGES];
    struct streams streams;
};

struct surveying {
    struct surveyor *workers;
    unsigned threads;
    struct bundle (*open_bundles)[LIST_COUNT]; /* For each launch. */
    struct bundles closed_bundles;
    struct digest_table ended_launches;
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

static void note_feed(struct surveyor *surveyor, struct feed feed) {
    for (size_t i = surveyor->batch_feeds.count; i-- > surveyor->block.first_feed;)
        if (surveyor->batch_feeds.items[i].load == feed.load)
            return;
    PUSH(surveyor->batch_feeds) = feed;
}

/* The load that feeds a compare-and-swap is the last one by that lane of that address. */
static void find_feed(struct surveyor *surveyor, const struct recent_loads *recent,
                      const struct rt_event *swap, uint32_t site) {
    unsigned lane = (unsigned)__builtin_ctz(swap->shape.lanes);
    for (size_t back = 1; back <= RECENT_LOADS && back <= recent->count; back++) {
        const struct recent_load *load = &recent->loads[(recent->count - back) % RECENT_LOADS];
        if ((load->shape.lanes >> lane & 1) && !((load->flags ^ swap->flags) & RT_ACCESS_SHARED) &&
            load->address + (uint64_t)rt_lane_offset(&load->shape, lane) == swap->address) {
            note_feed(surveyor, (struct feed){load->site, site});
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

static bool needs_script(const struct site *site) {
    return site->flags & (RT_SITE_TRANSFER | RT_SITE_MATRIX | RT_SITE_BULK_GROUP);
}

static struct range shared_memory_of(const struct kernel *kernel, uint32_t dynamic_bytes) {
    return (struct range){kernel->shared_start,
                          kernel->shared_end + dynamic_bytes + kernel->shared_slack};
}

static void survey_access(struct surveyor *surveyor, struct recent_loads *recent,
                          const struct rt_event *event, uint32_t index) {
    const struct kernel *kernel = surveyor->streams.kernel;
    const struct site *site = &kernel->sites.items[index];
    if (!(event->flags & RT_ACCESS_SHARED)) {
        struct range extent = extent_of_event(event);
        ranges_add(&surveyor->lists[footprint_part_of(site, event->flags)], extent);
        if (may_poll(site))
            ranges_add(&surveyor->lists[LIST_POLLED], extent);
        if (publishes(site))
            ranges_add(&surveyor->lists[LIST_PUBLISHED], extent);
    }
    if (needs_script(site))
        surveyor->block.sync = SYNC_SCRIPTED;
    /* Only new shapes stand in the order of execution; runs grow out of turn. */
    if (site->operation == RT_OP_COMPARE_AND_SWAP && !event->continues)
        find_feed(surveyor, recent, event, index);
    else if (site->operation == RT_OP_LOAD && kernel->has_compare_and_swap)
        recent->loads[recent->count++ % RECENT_LOADS] =
            (struct recent_load){event->shape, event->address, index, event->flags};
}

static inline enum sync sync_of(const struct rt_event *event) {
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

static struct known_passage weave_passage(struct weaver *weaver, struct digest digest) {
    struct known_passage passage = {digest};
    uint32_t site = NO_SITE;
    for (const struct rt_event *event; (event = weaver_next_in_passage(weaver, &site));) {
        passage.warp_events += event->count;
        note_sync(&passage.sync, sync_of(event));
        if (site == NO_SITE)
            passage.gaps |= GAP_UNKNOWN_SITE;
        else if (needs_script(&weaver->kernel->sites.items[site]))
            passage.sync = SYNC_SCRIPTED;
    }
    if (weaver->is_damaged)
        passage.digest.high = ~digest.high; /* The next weaver must meet the damage too. */
    return passage;
}

/* The digests are the same whether this worker knows the passage or not. */
static void survey_passage(struct surveyor *surveyor, struct weaver *weaver) {
    struct digest digest = digest_of_passage(&surveyor->passage_digester, weaver);
    digest_passage(&surveyor->digester, digest);
    struct known_passage *known = &surveyor->passages[digest.low % KNOWN_PASSAGES];
    if (digests_are_equal(known->digest, digest))
        weaver_skip_passage(weaver);
    else
        *known = weave_passage(weaver, digest);
    surveyor->block.warp_events += known->warp_events;
    surveyor->block.gaps |= known->gaps;
    note_sync(&surveyor->block.sync, known->sync);
}

/* Loads that may feed a compare-and-swap are needed one by one. */
static bool is_in_passage(const struct streams *streams, const struct warp_stream *stream) {
    return stream->is_logged && weaver_passage_steps(&stream->weaver) >= MIN_PASSAGE_STEPS &&
           stream->tensor.stage == TENSOR_DONE && !streams->kernel->has_compare_and_swap;
}

static void survey_warp(struct surveyor *surveyor, unsigned warp) {
    struct block_survey *survey = &surveyor->block;
    struct streams *streams = &surveyor->streams;
    struct recent_loads recent;
    recent.count = 0;
    uint32_t site = NO_SITE;
    for (const struct rt_event *event; (event = next_event(streams, warp, &site));) {
        digest_event(&surveyor->digester, event, site);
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
            survey_access(surveyor, &recent, event, site);
        else if (is_unfollowed_tensor_copy(event))
            survey->gaps |= GAP_TENSOR_MAP;
        else if (event->kind == RT_EVENT_BARRIER)
            recent.count = 0;
        else if (event->kind == RT_EVENT_MALLOC && event->operands[0])
            ranges_add(&surveyor->lists[LIST_HEAP],
                       (struct range){event->operands[0], event->operands[0] + event->operands[1]});
        else if (event->kind == RT_EVENT_DYNAMIC_SHARED)
            survey->shared = shared_memory_of(streams->kernel, event->argument);
        if (is_in_passage(streams, &streams->warps[warp]))
            survey_passage(surveyor, &streams->warps[warp].weaver);
    }
    digest_end_of_warp(&surveyor->digester, streams->warps[warp].whole);
    if (!streams->warps[warp].whole)
        survey->gaps |= GAP_INCOMPLETE;
}

static void keep_lists(struct surveyor *surveyor) {
    for (size_t list = 0; list < LIST_COUNT; list++) {
        struct ranges *ranges = &surveyor->lists[list];
        ranges_settle(ranges);
        FOR_EACH (range, ranges->list)
            PUSH(surveyor->batch_ranges) = *range;
        surveyor->block.range_counts[list] = (uint32_t)ranges->list.count;
        ranges->list.count = 0;
    }
    surveyor->block.feed_count =
        (uint32_t)(surveyor->batch_feeds.count - surveyor->block.first_feed);
}

static bool wants(void *context, const struct launch *launch) {
    (void)context;
    return !launch->original;
}

static void examine(void *context, unsigned worker, const struct block *block, void *result) {
    struct surveyor *surveyor = &((struct surveying *)context)->workers[worker];
    surveyor->block = (struct block_survey){.worker = worker,
                                            .first_range = surveyor->batch_ranges.count,
                                            .first_feed = surveyor->batch_feeds.count};
    streams_open(&surveyor->streams, block);
    for (unsigned warp = 0, warps = warps_per_block(block->launch); warp < warps; warp++)
        survey_warp(surveyor, warp);
    keep_lists(surveyor);
    surveyor->block.digests = digest_end_of_block(&surveyor->digester, block->index);
    *(struct block_survey *)result = surveyor->block;
}

static struct ranges *cover_of(struct launch *launch, size_t list) {
    if (list < FOOTPRINT_PARTS)
        return &launch->footprint.parts[list];
    if (list == LIST_HEAP)
        return &launch->process->heap;
    return list == LIST_POLLED ? &launch->polled : &launch->published;
}

static struct bundle *bundles_of(const struct surveying *surveying, const struct launch *launch) {
    return surveying->open_bundles[launch - launch->process->launches.items];
}

static void collect_lists(struct surveying *surveying, struct launch *launch,
                          const struct block_survey *survey) {
    const struct surveyor *surveyor = &surveying->workers[survey->worker];
    for (size_t list = 0, next = survey->first_range; list < LIST_COUNT; list++) {
        if (!survey->range_counts[list])
            continue;
        struct bundle *bundle = &bundles_of(surveying, launch)[list];
        bundle->cover = cover_of(launch, list);
        bundle_add(&surveying->closed_bundles, bundle, &surveyor->batch_ranges.items[next],
                   survey->range_counts[list]);
        next += survey->range_counts[list];
    }
}

static void close_bundles(struct surveying *surveying, const struct launch *launch) {
    for (size_t list = 0; list < LIST_COUNT; list++)
        bundle_close(&surveying->closed_bundles, &bundles_of(surveying, launch)[list]);
}

static void collect_feeds(struct kernel *kernel, const struct block_survey *survey,
                          const struct surveyor *surveyor) {
    for (uint32_t i = 0; i < survey->feed_count; i++) {
        struct feed feed = surveyor->batch_feeds.items[survey->first_feed + i];
        if (!kernel->sites.items[feed.load].feeds)
            kernel->sites.items[feed.load].feeds = feed.swap + 1;
    }
}

static void collect(void *context, const struct block *block, void *result) {
    struct surveying *surveying = context;
    const struct block_survey *survey = result;
    struct launch *launch = block->launch;
    launch->gaps |= survey->gaps;
    launch->warp_events += survey->warp_events;
    note_sync(&launch->sync, survey->sync);
    launch->has_fences |= survey->has_fences;
    launch->has_cluster_barriers |= survey->has_cluster_barriers;
    if (survey->shared.end)
        launch->shared = survey->shared;
    collect_lists(surveying, launch, survey);
    collect_feeds(launch->kernel, survey, &surveying->workers[survey->worker]);
    launch->events = digest_sum(launch->events, survey->digests.whole);
    note_looks(launch, block->index, survey->digests.inner);
    if (++launch->blocks_seen == launch->blocks) {
        close_bundles(surveying, launch);
        share_looks(&surveying->ended_launches, launch);
    }
}

static void end_batch(void *context) {
    struct surveying *surveying = context;
    bundles_deliver(&surveying->closed_bundles, surveying->threads);
    for (unsigned worker = 0; worker < surveying->threads; worker++) {
        surveying->workers[worker].batch_ranges.count = 0;
        surveying->workers[worker].batch_feeds.count = 0;
    }
}

static void finish_launches(struct recording *recording, struct process *process) {
    uint64_t incomplete = 0;
    ranges_settle(&process->heap);
    FOR_EACH (launch, process->launches) {
        if (launch->original)
            copy_survey(launch);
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

static void surveyor_release(struct surveyor *surveyor) {
    for (size_t list = 0; list < LIST_COUNT; list++)
        RELEASE(surveyor->lists[list].list);
    RELEASE(surveyor->batch_ranges);
    RELEASE(surveyor->batch_feeds);
    streams_release(&surveyor->streams);
}

void survey_process(struct replay *replay, struct process *process) {
    struct surveying surveying = {zeroed(replay->threads, sizeof *surveying.workers),
                                  replay->threads,
                                  zeroed(process->launches.count, sizeof *surveying.open_bundles)};
    FOR_EACH (kernel, process->kernels)
        find_step_traits(*kernel);
    bool *skipped_chunks = find_repeats(replay, process);
    struct pass pass = {&surveying,    sizeof(struct block_survey),
                        wants,         examine,
                        collect,       end_batch,
                        "reading",     false,
                        skipped_chunks};
    replay_blocks(replay, process, &pass);
    free(skipped_chunks);
    FOR_EACH (launch, process->launches)
        close_bundles(&surveying, launch);
    end_batch(&surveying);
    finish_launches(replay->recording, process);
    for (unsigned worker = 0; worker < replay->threads; worker++)
        surveyor_release(&surveying.workers[worker]);
    free(surveying.workers);
    free(surveying.open_bundles);
    digest_table_release(&surveying.ended_launches);
}

void survey_recording(struct recording *recording) {
    struct replay replay = {.recording = recording, .threads = default_threads()};
    progress_start(&replay.progress);
    FOR_EACH (process, recording->processes)
        survey_process(&replay, *process);
    dismiss_helpers();
    progress_end(&replay.progress);
}
