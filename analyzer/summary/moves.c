#include "analyzer/summary/moves.h"

#include "analyzer/model/repeats.h"

#define GLOBAL_END rt_field_max(RT_SHAPE_ADDRESS)

static struct range shifted(struct range range, uint64_t distance) {
    return range.end ? (struct range){range.start + distance, range.end + distance} : range;
}

static uint64_t distance_between(const struct buffer_uses *from, const struct buffer_uses *to,
                                 size_t buffer) {
    return to->list.items[buffer].all.start - from->list.items[buffer].all.start;
}

void move_ranges(struct ranges *moved, const struct ranges *ranges, const struct buffer_uses *from,
                 const struct buffer_uses *to) {
    if (!to->list.count || from->list.count != to->list.count) {
        ranges_copy(moved, ranges);
        return;
    }
    for (size_t i = 0; ranges->list.count && i < from->list.count; i++) {
        struct range buffer = from->list.items[i].all;
        uint64_t distance = distance_between(from, to, i);
        for (size_t at = ranges_find(ranges, buffer.start);
             at < ranges->list.count && ranges->list.items[at].start < buffer.end; at++)
            PUSH(moved->list) = shifted(common_range(ranges->list.items[at], buffer), distance);
    }
    for (size_t at = ranges_find(ranges, GLOBAL_END); at < ranges->list.count; at++)
        PUSH(moved->list) = ranges->list.items[at];
    ranges_normalize(moved);
}

uint64_t moved_address(uint64_t address, const struct buffer_uses *from,
                       const struct buffer_uses *to) {
    for (size_t i = 0; i < from->list.count && i < to->list.count; i++)
        if (overlap(from->list.items[i].all, (struct range){address, address + 1}))
            return address + distance_between(from, to, i);
    return address;
}

uint64_t distance_of_buffer(uint32_t pointer, const struct buffer_uses *from,
                            const struct buffer_uses *to) {
    for (size_t i = 0; i < from->list.count && i < to->list.count; i++)
        if (from->list.items[i].pointer == pointer)
            return distance_between(from, to, i);
    return 0;
}

/* Then it has no buffers. A kernel may reach all its memory through tensor maps, unrecorded. */
static bool has_nothing_to_move(const struct summary *original, const struct launch *repeat) {
    if (!repeat->kernel->has_pointers)
        return !distance_of(repeat, 0);
    for (size_t part = 0; part < FOOTPRINT_PARTS; part++)
        if (original->footprint.parts[part].list.count)
            return false;
    return true;
}

static bool move_buffers(struct summary *moved, const struct summary *original,
                         const struct launch *repeat) {
    bool lie_apart = original->buffers.list.count || has_nothing_to_move(original, repeat);
    FOR_EACH (buffer, original->buffers.list) {
        uint64_t distance = distance_of(repeat, (uint32_t)buffer->pointer);
        struct buffer_use use = {shifted(buffer->all, distance), shifted(buffer->written, distance),
                                 shifted(buffer->deciding, distance), buffer->pointer};
        lie_apart &= use.all.start < use.all.end && use.all.end <= GLOBAL_END;
        for (size_t i = 0; i < moved->buffers.list.count; i++) {
            struct range before = original->buffers.list.items[i].all;
            struct range after = moved->buffers.list.items[i].all;
            lie_apart &= after.start - before.start == distance ||
                         (!overlap(before, buffer->all) && !overlap(after, use.all));
        }
        PUSH(moved->buffers.list) = use;
    }
    return lie_apart;
}

bool move_summary(struct summary *moved, struct summary *original, const struct launch *repeat) {
    if (repeat->config->alias_count || repeat->original->config->alias_count ||
        original->heap.list.count || original->frees.list.count ||
        !move_buffers(moved, original, repeat)) {
        RELEASE(moved->buffers.list);
        return false;
    }
    moved->gaps = original->gaps;
    moved->blocks = original->blocks;
    moved->warp_events = original->warp_events;
    moved->sync = original->sync;
    moved->has_fences = original->has_fences;
    moved->has_wide_releases = original->has_wide_releases;
    moved->has_cluster_barriers = original->has_cluster_barriers;
    moved->has_block_twice = original->has_block_twice;
    moved->are_blocks_apart = original->are_blocks_apart;
    moved->shared = original->shared;
    moved->events = original->events;
    moved->signature_owner = original;
    original->references++;
    const struct buffer_uses *from = &original->buffers;
    const struct buffer_uses *to = &moved->buffers;
    for (size_t part = 0; part < FOOTPRINT_PARTS; part++)
        move_ranges(&moved->footprint.parts[part], &original->footprint.parts[part], from, to);
    move_ranges(&moved->polled, &original->polled, from, to);
    move_ranges(&moved->published, &original->published, from, to);
    move_ranges(&moved->crossed, &original->crossed, from, to);
    move_ranges(&moved->mixed, &original->mixed, from, to);
    move_ranges(&moved->non_coherent, &original->non_coherent, from, to);
    return true;
}
