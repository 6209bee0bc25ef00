#include "analyzer/accesses/spans.h"

#include "analyzer/model/launch.h"

/* A class with a span that reaches the sweep's position. Any span that conflicts with the class
 * there conflicts with one of these three. */
struct open_class {
    uint32_t class_id;
    const struct span *furthest;                    /* The one that ends last. */
    const struct span *other_owner, *other_cluster; /* The furthest of those unlike that one. */
};

/* The latest span of one class and owner over a piece of memory. */
struct last_span {
    const struct span *span;
    uint32_t class_id;
    uint32_t next; /* Of the same piece: 1 + an index, or 0. */
};

/* Also closes the classes that end before the span. */
static void compare_with_open(struct overlap_search *search, bool writers, const struct span *span,
                              const struct overlap_handler *handler) {
    for (size_t i = 0; i < search->open[writers].count;) {
        struct open_class *open = &search->open[writers].items[i];
        if (open->furthest->end <= span->start) {
            *open = search->open[writers].items[--search->open[writers].count];
            search->class_places.items[open->class_id] = (uint32_t)i + 1;
            continue;
        }
        const struct span *other =
            open->furthest->owner != span->owner ? open->furthest : open->other_owner;
        if (other && other->end > span->start)
            handler->found(handler->context, other, span, span->start);
        if (open->other_cluster && open->other_cluster != other &&
            open->other_cluster->end > span->start &&
            share_cluster(handler->clustered, open->furthest->owner, span->owner))
            handler->found(handler->context, open->other_cluster, span, span->start);
        i++;
    }
}

/* `second` stays the furthest span that is unlike the furthest of all, once `span` is in. */
static void keep_second(const struct span **second, const struct span *furthest,
                        const struct span *span, bool are_alike) {
    if (are_alike)
        return;
    if (span->end > furthest->end)
        *second = furthest;
    else if (!*second || span->end > (*second)->end)
        *second = span;
}

static void add_to_open(struct overlap_search *search, bool writers, const struct span *span,
                        const struct overlap_handler *handler) {
    uint32_t class_id = usage_class(handler->table, span->usage);
    uint32_t *places = search->class_places.items;
    size_t place = places[class_id];
    if (!place || place > search->open[writers].count ||
        search->open[writers].items[place - 1].class_id != class_id) {
        PUSH(search->open[writers]) = (struct open_class){class_id, span, NULL, NULL};
        places[class_id] = (uint32_t)search->open[writers].count;
        return;
    }
    struct open_class *open = &search->open[writers].items[place - 1];
    keep_second(&open->other_owner, open->furthest, span, open->furthest->owner == span->owner);
    if (handler->clustered)
        keep_second(&open->other_cluster, open->furthest, span,
                    share_cluster(handler->clustered, open->furthest->owner, span->owner));
    if (span->end > open->furthest->end)
        open->furthest = span;
}

void find_overlaps(struct overlap_search *search, struct spans *spans,
                   const struct overlap_handler *handler) {
    sort_spans(search, spans);
    class_places(search, handler->table);
    search->open[0].count = search->open[1].count = 0;
    FOR_EACH (span, spans->list) {
        bool writes = usage_mode(span->usage) != MODE_READ;
        compare_with_open(search, true, span, handler);
        if (writes)
            compare_with_open(search, false, span, handler);
        add_to_open(search, writes, span, handler);
    }
}

/* The distinct starts and ends, in order. Between two neighbours lies a piece. */
static void find_edges(struct overlap_search *search, const struct spans *spans) {
    search->edges.list.count = 0;
    FOR_EACH (span, spans->list) {
        PUSH(search->edges.list) = (struct span){.start = span->start};
        PUSH(search->edges.list) = (struct span){.start = span->end};
    }
    sort_spans(search, &search->edges);
    KEEP_IF(edge, search->edges.list,
            edge == search->edges.list.items || edge[-1].start != edge->start);
}

static size_t piece_at(const struct spans *edges, uint64_t address) {
    size_t low = 0;
    SKIP_WHILE(low, edges->list.count, edges->list.items[low].start < address);
    return low;
}

/* What is ordered after an owner's last span is ordered after its earlier ones. */
static void visit_piece(struct overlap_search *search, size_t piece, const struct span *span,
                        bool is_new, const struct overlap_handler *handler) {
    uint32_t class_id = usage_class(handler->table, span->usage);
    bool writes = usage_mode(span->usage) != MODE_READ;
    bool replaced = false;
    for (uint32_t at = search->pieces.items[piece]; at;) {
        struct last_span *last = &search->last_spans.items[at - 1];
        at = last->next;
        if (last->span->owner == span->owner) {
            last->span = last->class_id == class_id ? span : last->span;
            replaced |= last->class_id == class_id;
        } else if (is_new && (writes || usage_mode(last->class_id) != MODE_READ) &&
                   !handler->is_ordered(handler->context, last->span, span)) {
            handler->found(handler->context, last->span, span,
                           search->edges.list.items[piece].start);
        }
    }
    if (!replaced) {
        PUSH(search->last_spans) = (struct last_span){span, class_id, search->pieces.items[piece]};
        search->pieces.items[piece] = (uint32_t)search->last_spans.count;
    }
}

void find_unordered_overlaps(struct overlap_search *search, const struct spans *spans,
                             size_t first_new, const struct overlap_handler *handler) {
    find_edges(search, spans);
    search->last_spans.count = search->pieces.count = 0;
    while (search->pieces.count < search->edges.list.count)
        PUSH(search->pieces) = 0;
    FOR_EACH (span, spans->list)
        for (size_t piece = piece_at(&search->edges, span->start);
             search->edges.list.items[piece].start < span->end; piece++)
            visit_piece(search, piece, span, span >= spans->list.items + first_new, handler);
}
