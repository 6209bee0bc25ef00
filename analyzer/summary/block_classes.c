#include "analyzer/summary/block_classes.h"

enum {
    MAX_AREAS = 32,
    MAX_BLOCK_RANGES = 32, /* A block with more is scattered, and taken not to be apart. */
    /* Classes that nearly each block has to itself only keep it from skipping shared memory. */
    MIN_BLOCKS_PER_CLASS = 2,
    MAX_CLASSES = 1 << 12,
    MAX_AREA_RUNS = 1 << 12,
};

struct counted_block {
    uint32_t class_number; /* From 1, or 0 for a block outside the sample. */
    uint32_t first_start;
};

static struct digest digest_of_class(struct classifier *classifier,
                                     const struct event_totals *totals) {
    const struct ranges *areas = &classifier->areas;
    const struct digest digests[] = {totals->inner, totals->outer};
    memcpy(digester_extend(&classifier->digester, 4), digests, sizeof digests);
    FOR_EACH (access, classifier->accesses) {
        uint64_t place = 0;
        for (size_t at = 0; at < areas->list.count; at++)
            if (contains(areas->list.items[at], access->extent))
                place = (access->extent.start - areas->list.items[at].start + 1) * MAX_AREAS + at;
        *digester_extend(&classifier->digester, 1) = place;
    }
    return digester_end(&classifier->digester);
}

struct block_class end_class(struct classifier *classifier, const struct event_totals *totals,
                             const struct ranges *writes) {
    struct ranges *areas = &classifier->areas;
    struct block_class found = {0};
    ranges_normalize(areas);
    KEEP_IF(area, areas->list, ranges_overlap(writes, *area));
    if (!classifier->has_none && !totals->gaps && areas->list.count <= MAX_AREAS)
        found.id = digest_of_class(classifier, totals);
    found.has_many_areas = areas->list.count > MAX_MOVED_AREAS;
    for (size_t at = 0; at < areas->list.count && !found.has_many_areas; at++)
        found.areas[at] = areas->list.items[at];
    classifier->has_none = false;
    classifier->accesses.count = areas->list.count = 0;
    return found;
}

void classifier_release(struct classifier *classifier) {
    RELEASE(classifier->accesses);
    RELEASE(classifier->areas.list);
}

/* Adds the reads that none of the ranges holds. */
static void add_reads_beyond(struct ranges *beyond, struct range_slice reads,
                             struct range_slice ranges) {
    size_t next = 0;
    for (size_t i = 0; i < reads.count; i++) {
        const struct range *read = &reads.items[i];
        while (next < ranges.count && ranges.items[next].end <= read->start)
            next++;
        if (next == ranges.count || !contains(ranges.items[next], *read))
            ranges_add(beyond, *read);
    }
}

/* One range for all reads between two areas, since a block may have thousands. */
static void add_hulls_beyond_areas(struct ranges *beyond, struct range_slice reads,
                                   const struct range areas[MAX_MOVED_AREAS]) {
    const struct ranges all = {{(struct range *)reads.items, reads.count}};
    size_t first = 0;
    for (size_t at = 0; first < reads.count; at++) {
        bool is_last = at == MAX_MOVED_AREAS || !areas[at].end;
        size_t end = is_last ? reads.count : ranges_find(&all, areas[at].start);
        end += end < reads.count && reads.items[end].start < areas[at].start;
        if (first < end)
            ranges_add(beyond, (struct range){reads.items[first].start, reads.items[end - 1].end});
        first = is_last ? reads.count : ranges_find(&all, areas[at].end);
    }
}

void count_block(struct launch_classes *classes, uint32_t index, const struct block_class *block,
                 struct range_slice reads, struct range_slice writes) {
    classes->lacks_class |=
        !block->id.low || classes->list.count > MAX_CLASSES || classes->starts.count > UINT32_MAX;
    if (classes->lacks_class)
        return;
    size_t place = first_with_digest(&classes->class_index, block->id, classes->list.count);
    if (place == classes->list.count)
        PUSH(classes->list) = *block;
    while (classes->blocks.count <= index)
        PUSH(classes->blocks) = (struct counted_block){0};
    classes->blocks.items[index] =
        (struct counted_block){(uint32_t)place + 1, (uint32_t)classes->starts.count};
    for (size_t at = 0; at < MAX_MOVED_AREAS && block->areas[at].end; at++)
        PUSH(classes->starts) = block->areas[at].start;
    add_hulls_beyond_areas(&classes->beyond_areas, reads, block->areas);
    classes->has_scattered_block |= reads.count + writes.count > MAX_BLOCK_RANGES;
    if (classes->has_scattered_block)
        return;
    for (size_t i = 0; i < writes.count; i++)
        PUSH(classes->written.list) = writes.items[i];
    add_reads_beyond(&classes->beyond_writes, reads, writes);
}

struct block_class class_of_block(const struct launch_classes *classes, size_t index) {
    struct counted_block block = classes->blocks.items[index];
    if (!block.class_number)
        return (struct block_class){0};
    struct block_class found = classes->list.items[block.class_number - 1];
    for (size_t at = 0; at < MAX_MOVED_AREAS && found.areas[at].end; at++) {
        uint64_t start = classes->starts.items[block.first_start + at];
        found.areas[at] =
            (struct range){start, start + found.areas[at].end - found.areas[at].start};
    }
    return found;
}

static bool are_blocks_apart(struct launch_classes *classes) {
    if (classes->has_scattered_block)
        return false;
    ranges_sort(&classes->written);
    for (size_t i = 1; i < classes->written.list.count; i++)
        if (classes->written.list.items[i - 1].end > classes->written.list.items[i].start)
            return false;
    ranges_normalize(&classes->beyond_writes);
    return !ranges_overlap_any(&classes->beyond_writes, &classes->written);
}

static bool holds(const struct ranges *ranges, struct range range) {
    size_t at = ranges_find(ranges, range.start);
    return at < ranges->list.count && contains(ranges->list.items[at], range);
}

/* A read has a span only if it meets the launch's writes. That must be so for no read, or for just
 * those in areas. */
static bool can_move_spans(struct launch_classes *classes, const struct footprint *footprint) {
    const struct ranges *writes = &footprint->parts[FOOTPRINT_WRITES];
    bool has_read_spans = ranges_overlap_any(&footprint->parts[FOOTPRINT_READS], writes);
    ranges_normalize(&classes->beyond_areas);
    if (has_read_spans && ranges_overlap_any(&classes->beyond_areas, writes))
        return false;
    for (size_t i = 0; i < classes->blocks.count; i++) {
        struct block_class block = class_of_block(classes, i);
        if (block.has_many_areas)
            return false;
        for (size_t at = 0; has_read_spans && at < MAX_MOVED_AREAS; at++)
            if (block.areas[at].end && !holds(writes, block.areas[at]))
                return false;
    }
    return true;
}

static bool extend_run(struct area_run *run, uint64_t index, const struct block_class *block) {
    uint64_t distance = index - run->first_block;
    for (size_t at = 0; at < MAX_MOVED_AREAS; at++) {
        if (distance == 1)
            run->steps[at] = block->areas[at].start - run->starts[at];
        if (run->starts[at] + distance * run->steps[at] != block->areas[at].start)
            return false;
    }
    return true;
}

static void keep_areas(const struct launch_classes *classes, struct summary *summary) {
    for (size_t i = 0; i < classes->blocks.count && summary->areas.count <= MAX_AREA_RUNS; i++) {
        struct block_class block = class_of_block(classes, i);
        if (i && extend_run(&summary->areas.items[summary->areas.count - 1], i, &block))
            continue;
        struct area_run run = {i};
        for (size_t at = 0; at < MAX_MOVED_AREAS; at++)
            run.starts[at] = block.areas[at].start;
        PUSH(summary->areas) = run;
    }
    if (summary->areas.count > MAX_AREA_RUNS)
        RELEASE(summary->areas);
    SHRINK(summary->areas);
}

void judge_classes(struct launch_classes *classes, struct summary *summary) {
    if (classes->lacks_class || summary->sync == SYNC_CLOCKS ||
        classes->list.count > summary->blocks / MIN_BLOCKS_PER_CLASS)
        return;
    summary->are_blocks_apart = are_blocks_apart(classes);
    if (!summary->are_blocks_apart && can_move_spans(classes, &summary->footprint))
        keep_areas(classes, summary);
}

void launch_classes_release(struct launch_classes *classes) {
    RELEASE(classes->list);
    digest_table_release(&classes->class_index);
    RELEASE(classes->blocks);
    RELEASE(classes->starts);
    RELEASE(classes->written.list);
    RELEASE(classes->beyond_writes.list);
    RELEASE(classes->beyond_areas.list);
}
