#include "analyzer/pipeline/spent_launches.h"

#include "analyzer/summary/equal_packets.h"
#include "format/files.h"

#include <sys/stat.h>

/* The runs of such a kernel are written late, and go to earlier places on the timeline. */
static bool has_conditional_kernels(const struct process *process) {
    FOR_EACH (launch, process->launches)
        if (launch->config->flags & RT_LAUNCH_CONDITIONAL)
            return true;
    return false;
}

/* Whatever is learned later of the heap, of allocations or of lost records only takes away from a
 * state of memory, so an empty one is final. */
static bool has_final_facts(const struct launch *launch, const struct summary *summary,
                            struct surroundings surroundings) {
    return has_each_block_once(launch, summary) && !(summary->gaps & GAP_INCOMPLETE) &&
           !launch->kernel->has_only_graph_launches && !launch->kernel->has_compare_and_swap &&
           !summary->heap.list.count && !summary->frees.list.count &&
           !surroundings.gaps[launch->index] &&
           is_empty_state(memory_state_of(&surroundings.memory, launch)) &&
           !surroundings.concurrency->launches[launch->index].is_concurrent;
}

bool *find_settled_launches(const struct summaries *summaries, struct surroundings surroundings) {
    const struct timeline *timeline = surroundings.concurrency->timeline;
    bool *is_settled = zeroed_long(summaries->process->launches.count, sizeof *is_settled);
    if (!summaries->process->has_all_submissions || has_conditional_kernels(summaries->process))
        return is_settled;
    FOR_EACH (work, timeline->works)
        if (work->kind == WORK_KERNEL)
            is_settled[work->launch->index] =
                !work->launch->original && is_behind_host(timeline, work) &&
                has_final_facts(work->launch, summary_of(summaries, work->launch), surroundings);
    return is_settled;
}

/* A launch gets no repeat once the memory that decides its events has been written. */
bool *find_live_originals(const struct summaries *summaries, const struct timeline *timeline) {
    bool *is_live = zeroed_long(summaries->process->launches.count, sizeof *is_live);
    struct ranges written = {0};
    for (size_t i = timeline->works.count; i-- > 0;) {
        const struct work *work = &timeline->works.items[i];
        if (work->kind == WORK_COPY || work->kind == WORK_FILL)
            ranges_insert(&written, extent_of_side(work->transfer, true));
        if (work->kind != WORK_KERNEL)
            continue;
        const struct buffer_uses *buffers = &summary_of(summaries, work->launch)->buffers;
        bool may_get_more = work->launch->config->flags & RT_LAUNCH_MAY_BE_ORIGINAL;
        FOR_EACH (buffer, buffers->list)
            may_get_more &= !ranges_overlap(&written, buffer->deciding);
        is_live[work->launch->index] = may_get_more;
        FOR_EACH (buffer, buffers->list)
            ranges_insert(&written, buffer->written);
    }
    FOR_EACH (launch, summaries->process->launches)
        if (launch->original)
            is_live[launch->original->index] = true;
    RELEASE(written.list);
    return is_live;
}

static bool is_spent(const struct process *process, const bool *spent,
                     const struct rt_chunk *chunk) {
    for (uint64_t id = chunk->first_launch; id <= chunk->last_launch; id++) {
        const struct launch *launch = find_launch(process, id);
        bool is_at_end = id == chunk->first_launch || id == chunk->last_launch;
        if (launch && !launch->original ? !spent[launch->index] : is_at_end)
            return false;
    }
    return true;
}

static uint64_t key_of_chunk(const struct process *process, const struct rt_chunk *chunk) {
    return digest_chained((struct digest){chunk->checksum, process->pid}, chunk->offset).low;
}

static void discard_of_process(struct discarder *discarder, const struct results *results,
                               const struct process *process, struct cache *cache) {
    const struct rt_part *part = process->part;
    const bool *spent = results->processes[process->index].is_spent;
    VECTOR(const struct rt_chunk *) chunks = {0};
    uint64_t newer_bytes = 0;
    for (const struct rt_chunk *chunk = part->chunks + part->chunk_count; chunk-- > part->chunks;) {
        if (chunk->kind != RT_CHUNK_PACKETS)
            continue;
        if (newer_bytes > discarder->kept_bytes / results->recording->processes.count &&
            !map_get(&discarder->discarded, key_of_chunk(process, chunk)) &&
            is_spent(process, spent, chunk))
            PUSH(chunks) = chunk;
        newer_bytes += chunk->stored_size;
    }
    FOR_EACH (chunk, chunks)
        for (uint64_t id = (*chunk)->first_launch; id <= (*chunk)->last_launch; id++)
            if (find_launch(process, id))
                forgo_comparison(cache, find_launch(process, id));
    cache_commit(cache);
    FOR_EACH (chunk, chunks) {
        if (!cache_is_sound(cache) ||
            !rt_discard_chunk(results->recording->trace->path, part->name, *chunk))
            continue;
        /* At once, since the follower may be killed before it has done the others. */
        if (!discarder->discarded.count && discarder->mark_path)
            mknod(discarder->mark_path, S_IFREG | S_IRUSR, 0);
        map_put(&discarder->discarded, key_of_chunk(process, *chunk), 1);
    }
    RELEASE(chunks);
}

/* A launch that is not whole, or a chunk with damage, makes a problem. Either may change what is
 * known of the launches around it. */
void discard_spent_chunks(struct discarder *discarder, const struct results *results,
                          struct cache *cache) {
    if (results->problems.additions > results->recording->problems.texts.count)
        return;
    FOR_EACH (process, results->recording->processes)
        if (results->processes[(*process)->index].is_spent)
            discard_of_process(discarder, results, *process, cache);
}
