#include "analyzer/accesses/overlaps.h"

#include "analyzer/model/launch.h"

uint32_t *class_places(struct overlap_search *search, const struct site_table *table) {
    while (search->class_places.count < (size_t)table->group_count * MODE_COUNT)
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
    uint32_t class_id = usage_class(handler->table, span->usage);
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
    uint32_t *places = class_places(search, handler->table);
    search->readers.list.count = search->writers.list.count = 0;
    FOR_EACH (span, spans->list) {
        bool writes = usage_mode(span->usage) != MODE_READ;
        meet(&search->writers, places, span, handler);
        if (writes)
            meet(&search->readers, places, span, handler);
        enter(writes ? &search->writers : &search->readers, places, span, handler);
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
