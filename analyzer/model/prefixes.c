#include "analyzer/model/prefixes.h"

#include "analyzer/base/reading.h"
#include "analyzer/model/loader.h"

/* A recorder writes its packets as soon as the GPU is idle, and otherwise twice a second. So the
 * last launch seems to have ended once it has been quiet for as long as it had been sending, within
 * these bounds. A slow one is then read in vain only a few times. */
#define SHORTEST_QUIET_SECONDS 0.03
#define LONGEST_QUIET_SECONDS 0.6

static uint64_t key_of(const struct rt_part *part) {
    return digest_of(part->name, strlen(part->name)).low;
}

static void add_stacks(struct prefix *prefix, const struct rt_trace *trace,
                       const struct rt_part *part, const struct rt_chunk *chunk) {
    uint8_t *content = uninitialised(chunk->size, 1);
    struct rt_cursor cursor = {content, content + chunk->size};
    struct rt_record record;
    if (read_chunk(trace, part, chunk, content) == RT_OK)
        while (rt_next_record(&cursor, &record) == RT_OK)
            if (record.kind == RT_RECORD_STACK)
                map_put(&prefix->stacks, record.stack.id, 1);
    discard(content);
}

/* A guess, which costs only time if it is wrong. A launch that opens two chunks in a row is long,
 * and may run beside the later ones. */
static uint64_t first_open_launch(const struct rt_part *part, bool is_quiet) {
    const struct rt_chunk *last = NULL;
    uint64_t open = 0;
    for (const struct rt_chunk *chunk = part->chunks; chunk < part->chunks + part->chunk_count;
         chunk++) {
        if (chunk->kind != RT_CHUNK_PACKETS)
            continue;
        if (is_quiet)
            open = launches_of_chunk(chunk).end > open ? launches_of_chunk(chunk).end : open;
        else
            open = last && last->first_launch == chunk->first_launch ? chunk->first_launch
                                                                     : chunk->last_launch;
        last = chunk;
    }
    return open;
}

static void note_packets(struct prefix *prefix, const struct rt_chunk *chunk, double now) {
    if (chunk->last_launch != prefix->last_launch)
        prefix->last_launch_at = now;
    prefix->first_launch = chunk->first_launch;
    prefix->last_launch = chunk->last_launch;
    prefix->packets_at = now;
}

static bool seems_quiet(const struct prefix *prefix, double now) {
    return !prefix->first_sending || now - prefix->packets_at >= SHORTEST_QUIET_SECONDS +
                                                                     prefix->packets_at -
                                                                     prefix->last_launch_at;
}

static void update_prefix(struct prefix *prefix, const struct rt_trace *trace,
                          const struct rt_part *part, double now) {
    bool was_replaced = prefix->seen_chunks > part->chunk_count ||
                        (prefix->seen_chunks &&
                         part->chunks[prefix->seen_chunks - 1].checksum != prefix->seen_checksum);
    if (was_replaced) {
        map_release(&prefix->stacks);
        prefix->seen_chunks = 0;
    }
    while (prefix->seen_chunks < part->chunk_count) {
        const struct rt_chunk *chunk = &part->chunks[prefix->seen_chunks++];
        prefix->seen_checksum = chunk->checksum;
        if (chunk->kind == RT_CHUNK_PACKETS)
            note_packets(prefix, chunk, now);
        else if (chunk->kind == RT_CHUNK_RECORDS)
            add_stacks(prefix, trace, part, chunk);
    }
    prefix->first_sending =
        now - prefix->packets_at < LONGEST_QUIET_SECONDS ? prefix->first_launch : 0;
    prefix->open_launch = first_open_launch(part, seems_quiet(prefix, now));
}

static bool is_growing(const struct rt_part *part) {
    return !part->closed && !rt_is_run_part(part->name);
}

struct digest update_prefixes(struct prefixes *prefixes, const struct rt_trace *trace, double now) {
    struct digest ends = {0};
    for (const struct rt_part *part = trace->parts; part < trace->parts + trace->part_count;
         part++) {
        if (!is_growing(part))
            continue;
        struct prefix *prefix = ITEM_OF(prefixes->list, prefixes->index, key_of(part));
        update_prefix(prefix, trace, part, now);
        ends = digest_chained(digest_chained(ends, prefix->open_launch), !prefix->first_sending);
    }
    return ends;
}

void prefixes_release(struct prefixes *prefixes) {
    FOR_EACH (prefix, prefixes->list)
        map_release(&prefix->stacks);
    RELEASE(prefixes->list);
    map_release(&prefixes->index);
}

const struct prefix *prefix_of(const struct prefixes *prefixes, const struct rt_part *part) {
    size_t place = prefixes && is_growing(part) ? map_get(&prefixes->index, key_of(part)) : 0;
    return place ? &prefixes->list.items[place - 1] : NULL;
}

bool ends_prefix(const struct prefix *prefix, struct rt_record *record) {
    const struct rt_launch *launch = record->kind == RT_RECORD_LAUNCH ? &record->launch : NULL;
    if (launch && !launch->omission && !launch->original && launch->id >= prefix->open_launch)
        return true;
    const uint64_t *stack = stack_of_call(record);
    return stack && *stack && !map_get(&prefix->stacks, *stack);
}
