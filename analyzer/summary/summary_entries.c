/* A summary as the cache and the shards hold it. */
#include "analyzer/cache/codecs.h"
#include "analyzer/summary/summary_task.h"

static void serialize_feeds(struct cache_entry *entry, struct site_table *table) {
    size_t count = table->classes.count;
    for (size_t load = 0;; load++) {
        while (load < count && !table->classes.items[load].cas)
            load++;
        if (!serialize_more(entry, load < count))
            return;
        uint64_t cas =
            serialize_bounded(entry, load < count ? table->classes.items[load].cas : 0, count + 1);
        load = serialize_bounded(entry, load, count);
        set_feed(table, load, (uint32_t)cas);
    }
}

void serialize_summary(struct cache_entry *entry, void *subject) {
    struct summary_task *task = subject;
    struct summary *summary = task->summary;
    summary->gaps = (uint32_t)serialize_word(entry, summary->gaps);
    summary->blocks = (uint32_t)serialize_word(entry, summary->blocks);
    summary->warp_events = serialize_word(entry, summary->warp_events);
    summary->sync = (enum sync)serialize_bounded(entry, summary->sync, SYNC_CLOCKS + 1);
    summary->has_fences = serialize_word(entry, summary->has_fences);
    summary->has_cluster_barriers = serialize_word(entry, summary->has_cluster_barriers);
    task->history->is_near_damage |= serialize_word(entry, task->history->is_near_damage);
    summary->has_block_twice = serialize_word(entry, summary->has_block_twice);
    serialize_bytes(entry, &summary->shared, sizeof summary->shared);
    serialize_bytes(entry, &summary->events, sizeof summary->events);
    for (size_t list = 0; list < LIST_FREES; list++)
        serialize_ranges(entry, list_of(summary, list));
    if (task->task.launch->kernel->has_compare_and_swap)
        serialize_feeds(entry, task->table);
    serialize_word(entry,
                   0); /* Released shards have a flag here, and a signature for each block. */
    while (serialize_more(entry, false))
        serialize_bytes(entry, &(struct digest){0}, sizeof(struct digest));
    if (!serialize_has_rest(entry)) {
        summary->has_wide_releases = true;
        return;
    }
    summary->has_wide_releases = serialize_word(entry, summary->has_wide_releases);
    summary->malloc_bytes = serialize_word(entry, summary->malloc_bytes);
    serialize_ranges(entry, &summary->frees);
    serialize_ranges(entry, &summary->crossed);
    serialize_ranges(entry, &summary->mixed);
    serialize_ranges(entry, &summary->non_coherent);
    FOR_EACH_SERIALIZED (entry, buffer, summary->buffers.list)
        serialize_bytes(entry, buffer, sizeof *buffer);
    FOR_EACH_SERIALIZED (entry, run, summary->signatures)
        serialize_bytes(entry, run, sizeof *run);
    summary->are_blocks_apart = serialize_word(entry, summary->are_blocks_apart);
    FOR_EACH_SERIALIZED (entry, run, summary->areas)
        serialize_bytes(entry, run, sizeof *run);
    FOR_EACH_SERIALIZED (entry, bits, summary->steady_sites)
        *bits = (uint8_t)serialize_word(entry, *bits);
}

struct digest key_of_summary(const struct launch *launch) {
    return entry_key("survey", &launch->trace_digest, 1); /* The word that released shards have. */
}
