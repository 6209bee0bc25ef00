#include "analyzer/accesses/compaction.h"

enum {
    MIN_SPANS_TO_COMPACT = 4096,
};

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
    sort_spans(spans, &search->scratch);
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
    spans->list.count = kept;
}

void compact_grown_spans(struct overlap_search *search, struct spans *spans, size_t *left,
                         const struct site_table *table) {
    if (spans->list.count > 2 * *left + MIN_SPANS_TO_COMPACT) {
        compact_spans(search, spans, table);
        *left = spans->list.count;
    }
}
