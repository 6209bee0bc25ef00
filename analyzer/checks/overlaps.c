#include "analyzer/checks/overlaps.h"

#include "analyzer/model/clusters.h"

enum {
    MIN_SPANS_TO_COMPACT = 4096,
};

static uint32_t *class_places(struct overlap_search *search, const struct kernel *kernel) {
    while (search->class_places.count < (size_t)kernel->group_count * MODE_COUNT)
        PUSH(search->class_places) = 0;
    return search->class_places.items;
}

/* Meets `span` with the open classes, and closes those that end before it. */
static void meet(struct open_classes *classes, uint32_t *places, const struct span *span,
                 const struct overlap_handler *handler) {
    for (size_t i = 0; i < classes->list.count;) {
        struct open_class *open = &classes->list.items[i];
        if (open->furthest->end <= span->start) {
            *open = classes->list.items[--classes->list.count];
            places[open->class_id] = (uint32_t)i + 1;
            continue;
        }
        const struct span *other =
            open->furthest->owner != span->owner ? open->furthest : open->runner_up;
        if (other && other->end > span->start)
            handler->found(handler->context, other, span, span->start);
        if (open->outsider && open->outsider != other && open->outsider->end > span->start &&
            share_cluster(handler->clustered, open->furthest->owner, span->owner))
            handler->found(handler->context, open->outsider, span, span->start);
        i++;
    }
}

/* `second` stays the furthest span that is not akin to the furthest of all, once `span` is in. */
static void keep_second(const struct span **second, const struct span *furthest,
                        const struct span *span, bool are_akin) {
    if (are_akin)
        return;
    if (span->end > furthest->end)
        *second = furthest;
    else if (!*second || span->end > (*second)->end)
        *second = span;
}

static void enter(struct open_classes *classes, uint32_t *places, const struct span *span,
                  const struct overlap_handler *handler) {
    uint32_t class_id = usage_class(handler->kernel, span->usage);
    size_t place = places[class_id];
    if (!place || place > classes->list.count ||
        classes->list.items[place - 1].class_id != class_id) {
        PUSH(classes->list) = (struct open_class){class_id, span, NULL, NULL};
        places[class_id] = (uint32_t)classes->list.count;
        return;
    }
    struct open_class *open = &classes->list.items[place - 1];
    keep_second(&open->runner_up, open->furthest, span, open->furthest->owner == span->owner);
    if (handler->clustered)
        keep_second(&open->outsider, open->furthest, span,
                    share_cluster(handler->clustered, open->furthest->owner, span->owner));
    if (span->end > open->furthest->end)
        open->furthest = span;
}

void find_overlaps(struct overlap_search *search, struct spans *spans,
                   const struct overlap_handler *handler) {
    sort_spans(spans, &search->scratch);
    uint32_t *places = class_places(search, handler->kernel);
    search->readers.list.count = search->writers.list.count = 0;
    FOR_EACH (span, spans->list) {
        bool writes = usage_mode(span->usage) != MODE_READ;
        meet(&search->writers, places, span, handler);
        if (writes)
            meet(&search->readers, places, span, handler);
        enter(writes ? &search->writers : &search->readers, places, span, handler);
    }
}

/* The distinct starts and ends, in order. Between two neighbours lies a piece. */
static void find_edges(struct overlap_search *search, const struct spans *spans) {
    search->edges.list.count = 0;
    FOR_EACH (span, spans->list) {
        PUSH(search->edges.list) = (struct span){.start = span->start};
        PUSH(search->edges.list) = (struct span){.start = span->end};
    }
    sort_spans(&search->edges, &search->scratch);
    size_t kept = 0;
    FOR_EACH (edge, search->edges.list)
        if (!kept || search->edges.list.items[kept - 1].start != edge->start)
            search->edges.list.items[kept++] = *edge;
    search->edges.list.count = kept;
}

static size_t piece_at(const struct spans *edges, uint64_t address) {
    size_t low = 0;
    for (size_t high = edges->list.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (edges->list.items[middle].start < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* What is ordered after an owner's last span is ordered after its earlier ones. */
static void visit_piece(struct overlap_search *search, size_t piece, const struct span *span,
                        const struct overlap_handler *handler) {
    uint32_t class_id = usage_class(handler->kernel, span->usage);
    bool writes = usage_mode(span->usage) != MODE_READ;
    bool replaced = false;
    for (uint32_t at = search->first_cells.items[piece]; at;) {
        struct cell *cell = &search->cells.items[at - 1];
        at = cell->next;
        if (cell->span->owner == span->owner) {
            cell->span = cell->class_id == class_id ? span : cell->span;
            replaced |= cell->class_id == class_id;
        } else if ((writes || usage_mode(cell->class_id) != MODE_READ) &&
                   !handler->is_ordered(handler->context, cell->span, span)) {
            handler->found(handler->context, cell->span, span,
                           search->edges.list.items[piece].start);
        }
    }
    if (!replaced) {
        PUSH(search->cells) = (struct cell){span, class_id, search->first_cells.items[piece]};
        search->first_cells.items[piece] = (uint32_t)search->cells.count;
    }
}

void find_unordered_overlaps(struct overlap_search *search, const struct spans *spans,
                             const struct overlap_handler *handler) {
    find_edges(search, spans);
    search->cells.count = search->first_cells.count = 0;
    while (search->first_cells.count < search->edges.list.count)
        PUSH(search->first_cells) = 0;
    FOR_EACH (span, spans->list)
        for (size_t piece = piece_at(&search->edges, span->start);
             search->edges.list.items[piece].start < span->end; piece++)
            visit_piece(search, piece, span, handler);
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
                   const struct kernel *kernel) {
    sort_spans(spans, &search->scratch);
    uint32_t *places = class_places(search, kernel);
    struct span *list = spans->list.items;
    FOR_EACH (span, spans->list)
        places[usage_class(kernel, span->usage)] = 0;
    size_t kept = 0;
    FOR_EACH (span, spans->list) {
        uint32_t *place = &places[usage_class(kernel, span->usage)];
        if (*place && absorb(&list[*place - 1], span))
            continue;
        list[kept++] = *span;
        *place = (uint32_t)kept;
    }
    spans->list.count = kept;
}

void compact_grown_spans(struct overlap_search *search, struct spans *spans, size_t *left,
                         const struct kernel *kernel) {
    if (spans->list.count > 2 * *left + MIN_SPANS_TO_COMPACT) {
        compact_spans(search, spans, kernel);
        *left = spans->list.count;
    }
}

void overlap_search_release(struct overlap_search *search) {
    RELEASE(search->scratch.list);
    RELEASE(search->edges.list);
    RELEASE(search->readers.list);
    RELEASE(search->writers.list);
    RELEASE(search->class_places);
    RELEASE(search->cells);
    RELEASE(search->first_cells);
}
