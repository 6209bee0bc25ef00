#include "analyzer/model/origins.h"

/* From this launch id on, the sum over the chunks changes by so much. */
struct change {
    uint64_t launch;
    struct digest by;
};

static int compare_changes(const void *left, const void *right) {
    return COMPARE(((const struct change *)left)->launch, ((const struct change *)right)->launch);
}

void add_chunks_to_origins(struct process *process) {
    VECTOR(struct change) changes = {0};
    for (size_t i = 0; i < process->part->chunk_count; i++) {
        const struct rt_chunk *chunk = &process->part->chunks[i];
        if (chunk->kind != RT_CHUNK_PACKETS)
            continue;
        struct digest by =
            digest_chained((struct digest){chunk->checksum, chunk->segment}, chunk->offset);
        PUSH(changes) = (struct change){launches_of_chunk(chunk).start, by};
        PUSH(changes) = (struct change){launches_of_chunk(chunk).end, {-by.low, -by.high}};
    }
    SORT(changes, compare_changes);
    struct digest sum = {0};
    size_t next = 0;
    FOR_EACH (launch, process->launches) {
        for (; next < changes.count && changes.items[next].launch <= launch->record.id; next++)
            sum = digest_sum(sum, changes.items[next].by);
        launch->origin = digest_sum(launch->origin, sum);
    }
    RELEASE(changes);
}

/* A chunk holds packets of its first and its last launch, so neither was whole without it. */
bool was_chunk_met_before(const struct process *process, const struct rt_chunk *chunk) {
    const struct launch *first = find_launch(process, chunk->first_launch);
    const struct launch *last = find_launch(process, chunk->last_launch);
    return first && last && first->was_met_before && last->was_met_before;
}

void note_damaged_chunk(const struct process *process, const struct rt_chunk *chunk) {
    struct launch *first = find_launch(process, chunk->first_launch);
    if (first)
        first->is_near_damage = true;
}
