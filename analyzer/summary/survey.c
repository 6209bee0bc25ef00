#include "analyzer/summary/survey.h"

#include "analyzer/base/bundles.h"
#include "analyzer/base/parallel.h"
#include "analyzer/cache/results.h"
#include "analyzer/checks/look_alikes.h"
#include "analyzer/decode/passages.h"
#include "analyzer/model/footprints.h"
#include "analyzer/model/limits.h"
#include "analyzer/model/origins.h"
#include "analyzer/reader/wanted_chunks.h"
#include "analyzer/summary/block_survey.h"
#include "analyzer/summary/repeats.h"

#include <inttypes.h>

struct surveying {
    const struct replay *replay;
    struct surveyor *workers;
    struct bundle (*open_bundles)[LIST_COUNT]; /* For each launch. */
    struct bundles closed_bundles;
    struct digest_table ended_launches;
    VECTOR(struct launch *) ended; /* In the batch. */
};

static bool wants(void *context, const struct launch *launch) {
    (void)context;
    return !launch->original && !launch->is_surveyed;
}

static void examine(void *context, unsigned worker, const struct block *block, void *result) {
    *(struct block_survey *)result =
        survey_block(&((struct surveying *)context)->workers[worker], worker, block);
}

static struct ranges *cover_of(struct launch *launch, size_t list) {
    if (list < FOOTPRINT_PARTS)
        return &launch->footprint.parts[list];
    if (list == LIST_HEAP)
        return &launch->heap;
    return list == LIST_POLLED ? &launch->polled : &launch->published;
}

static struct bundle *bundles_of(const struct surveying *surveying, const struct launch *launch) {
    return surveying->open_bundles[index_of_launch(launch)];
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
    launch->gaps |= launch->warp_events > limits.warp_events ? GAP_TOO_LARGE : 0;
    note_sync(&launch->sync, survey->sync);
    launch->has_fences |= survey->has_fences;
    launch->has_cluster_barriers |= survey->has_cluster_barriers;
    if (survey->shared.end)
        launch->shared = survey->shared;
    collect_lists(surveying, launch, survey);
    collect_feeds(launch->kernel, survey, &surveying->workers[survey->worker]);
    launch->events = digest_sum(launch->events, survey->digests.whole);
    note_looks(launch, block->index, survey->digests.inner);
    if (++launch->blocks_seen == launch->recorded_blocks) {
        close_bundles(surveying, launch);
        share_looks(&surveying->ended_launches, launch);
        PUSH(surveying->ended) = launch;
    }
}

static struct digest key_of_survey(const struct launch *launch) {
    return key_for("survey", &launch->origin, 1);
}

static bool is_whole(const struct launch *launch) {
    return launch->blocks_seen == launch->recorded_blocks && !(launch->gaps & GAP_INCOMPLETE);
}

static void remember_survey(const struct replay *replay, struct launch *launch) {
    remember(notebook_for_survey(replay, is_whole(launch)), key_of_survey(launch), carry_survey,
             launch);
}

static void end_batch(void *context) {
    struct surveying *surveying = context;
    bundles_deliver(&surveying->closed_bundles, surveying->replay->threads);
    FOR_EACH (launch, surveying->ended)
        remember_survey(surveying->replay, *launch);
    surveying->ended.count = 0;
    for (unsigned worker = 0; worker < surveying->replay->threads; worker++) {
        surveying->workers[worker].batch_ranges.count = 0;
        surveying->workers[worker].batch_feeds.count = 0;
    }
}

/* How far its survey got depends on the number of threads. */
static void forget_survey(struct launch *launch) {
    for (size_t list = 0; list < LIST_COUNT; list++)
        RELEASE(cover_of(launch, list)->list);
    copy_survey(launch, &(struct launch){.gaps = launch->kernel->gaps | GAP_TOO_LARGE});
    launch->owner_of_looks = NULL;
}

static void settle_lists(struct launch *launch) {
    ranges_settle(&launch->heap);
    footprint_settle(&launch->footprint);
    ranges_settle(&launch->polled);
    ranges_settle(&launch->published);
}

static void note_missing_events(struct launch *launch) {
    launch->failed &= launch->blocks_seen == 0;
    if (launch->blocks_seen != launch->recorded_blocks && !launch->failed &&
        !(launch->gaps & GAP_TOO_LARGE))
        launch->gaps |= GAP_INCOMPLETE;
    /* A load may have lost the compare-and-swap that it belongs to. */
    if ((launch->gaps & GAP_INCOMPLETE) &&
        (launch->sync >= SYNC_FLAGS || launch->kernel->has_compare_and_swap))
        launch->gaps |= GAP_BROKEN_ORDER;
}

static void finish_launches(struct recording *recording, struct process *process) {
    uint64_t incomplete = 0;
    FOR_EACH (launch, process->launches) {
        if (launch->gaps & GAP_TOO_LARGE)
            forget_survey(launch);
        if (launch->original)
            copy_survey(launch, launch->original);
        settle_lists(launch);
        ranges_add_all(&process->heap, &launch->heap);
        if (launch->sync == SYNC_FLAGS && launch->cluster_blocks > 1)
            launch->sync = SYNC_SCRIPTED;
        note_missing_events(launch);
        incomplete += (launch->gaps & GAP_INCOMPLETE) && !is_cut_by_limit(launch);
    }
    ranges_settle(&process->heap);
    if (incomplete)
        add_problem(recording,
                    format_text("%s: events are missing from %" PRIu64
                                " of %zu launches, which were lost or did not end",
                                process->part->name, incomplete, process->launches.count));
}

/* For each chunk, whether it is known to be sound and holds nothing that is wanted. */
static bool *find_needless_chunks(struct replay *replay, struct process *process) {
    bool *needless = find_repeats(replay, process);
    FOR_EACH (launch, process->launches) {
        launch->is_surveyed = !launch->original &&
                              recall(replay->notebook, key_of_survey(launch), carry_survey, launch);
        launch->was_met_before |= launch->is_surveyed;
        launch->was_met_before &= !launch->is_near_damage;
    }
    bool *unwanted = find_unwanted_chunks(process, wants, NULL);
    for (size_t i = 0; i < process->part->chunk_count; i++)
        needless[i] = unwanted[i] &&
                      (needless[i] || was_chunk_met_before(process, &process->part->chunks[i]));
    discard(unwanted);
    return needless;
}

static void digest_feeds(struct kernel *kernel) {
    FOR_EACH (site, kernel->sites)
        if (site->feeds)
            kernel->feeds = digest_chained(
                kernel->feeds, (uint64_t)(site - kernel->sites.items) << 32 | site->feeds);
}

void survey_process(struct replay *replay, struct process *process) {
    struct surveying surveying = {replay, zeroed(replay->threads, sizeof *surveying.workers),
                                  zeroed(process->launches.count, sizeof *surveying.open_bundles)};
    FOR_EACH (kernel, process->kernels)
        find_step_traits(*kernel);
    bool *skipped_chunks = find_needless_chunks(replay, process);
    struct pass pass = {
        .context = &surveying,
        .result_size = sizeof(struct block_survey),
        .wants = wants,
        .examine = examine,
        .collect = collect,
        .end_batch = end_batch,
        .activity = "reading",
        .skipped_chunks = skipped_chunks,
    };
    replay_blocks(replay, process, &pass);
    discard(skipped_chunks);
    FOR_EACH (launch, process->launches) {
        close_bundles(&surveying, launch);
        if (wants(NULL, launch) &&
            (launch->blocks_seen != launch->recorded_blocks || launch->is_near_damage))
            PUSH(surveying.ended) = launch;
    }
    end_batch(&surveying);
    finish_launches(replay->recording, process);
    FOR_EACH (kernel, process->kernels)
        digest_feeds(*kernel);
    for (unsigned worker = 0; worker < replay->threads; worker++)
        surveyor_release(&surveying.workers[worker]);
    discard(surveying.workers);
    discard(surveying.open_bundles);
    digest_table_release(&surveying.ended_launches);
    RELEASE(surveying.ended);
}

void survey_recording(struct recording *recording) {
    struct replay replay = {.recording = recording, .threads = default_threads()};
    progress_start(&replay.progress);
    FOR_EACH (process, recording->processes)
        survey_process(&replay, *process);
    dismiss_helpers();
    progress_end(&replay.progress);
}
