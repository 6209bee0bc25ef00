#include "analyzer/accesses/spans.h"

#include "analyzer/base/radix_sort.h"

enum {
    FEW_SPANS = 48,
    MIN_SPANS_TO_COMPACT = 4096,
};

static void insertion_sort(struct span *spans, size_t count) {
    for (size_t i = 1; i < count; i++) {
        struct span moving = spans[i];
        size_t at = i;
        for (; at > 0 && spans[at - 1].start > moving.start; at--)
            spans[at] = spans[at - 1];
        spans[at] = moving;
    }
}

void sort_spans(struct overlap_search *search, struct spans *spans) {
    struct spans *scratch = &search->scratch;
    size_t count = spans->list.count;
    uint64_t varying_bits = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying_bits |= spans->list.items[i].start ^ spans->list.items[0].start;
        sorted &= spans->list.items[i - 1].start <= spans->list.items[i].start;
    }
    if (sorted)
        return;
    if (count <= FEW_SPANS) {
        insertion_sort(spans->list.items, count);
        return;
    }
    RESERVE(scratch->list, count);
    scratch->list.count = count;
    if (radix_sort(spans->list.items, scratch->list.items, count, sizeof(struct span),
                   varying_bits)) {
        __typeof__(spans->list) emptied = spans->list;
        spans->list = scratch->list;
        scratch->list = emptied;
    }
}

uint32_t *class_places(struct overlap_search *search, const struct site_table *table) {
    while (search->class_places.count < (size_t)table->group_count * MODE_COUNT)
        PUSH(search->class_places) = 0;
    return search->class_places.items;
}

static bool absorb(struct span *last, const struct span *next) {
    if (next->end <= last->end)
        return true;
    bool in_step = !last->step || (next->start - last->start) % last->step == 0;
    if (next->start > last->end || next->step != last->step || !in_step ||
        thread_at(last, next->start) != next->thread)
        return false;
    last->end = next->end;
    return true;
}

void compact_spans(struct overlap_search *search, struct spans *spans,
                   const struct site_table *table) {
    sort_spans(search, spans);
    uint32_t *places = class_places(search, table);
    struct span *list = spans->list.items;
    FOR_EACH (span, spans->list)
        places[usage_class(table, span->usage)] = 0;
    size_t kept = 0;
    FOR_EACH (span, spans->list) {
        uint32_t *place = &places[usage_class(table, span->usage)];
        if (*place && absorb(&list[*place - 1], span))
            continue;
        list[kept++] = *span;
        *place = (uint32_t)kept;
    }
    spans->compacted = spans->list.count = kept;
}

void compact_grown_spans(struct overlap_search *search, struct spans *spans,
                         const struct site_table *table) {
    if (spans->list.count > 2 * spans->compacted + MIN_SPANS_TO_COMPACT)
        compact_spans(search, spans, table);
}

void overlap_search_release(struct overlap_search *search) {
    RELEASE(search->scratch.list);
    RELEASE(search->edges.list);
    RELEASE(search->open[0]);
    RELEASE(search->open[1]);
    RELEASE(search->class_places);
    RELEASE(search->last_spans);
    RELEASE(search->pieces);
}
