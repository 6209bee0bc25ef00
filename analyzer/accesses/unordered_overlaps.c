#include "analyzer/accesses/unordered_overlaps.h"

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
    uint32_t class_id = usage_class(handler->table, span->usage);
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
