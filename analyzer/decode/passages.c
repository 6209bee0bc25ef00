#include "analyzer/decode/passages.h"

static bool is_zero(const struct rt_row *row) {
    return !row->base && !row->stride && !row->rest;
}

/* A row tells its own length, and the entry's length tells which are absent. */
struct digest digest_of_passage(struct digester *digester, const struct weaver *weaver) {
    const struct strand *strand = weaver->running;
    const struct entry *entry = &weaver->entry;
    const struct stretch_step *step = &entry->stretch->steps.items[strand->step];
    bool moves = false;
    FOR_EACH_BIT (cell, step->passage_cells & ((1U << entry->length) - 1)) {
        moves |= (entry->stretch->stride_cells >> cell & 1) && !is_zero(&entry->cells[cell].row);
        for (const uint64_t *word = entry->rows[cell]; word < entry->rows[cell + 1]; word++)
            *digester_extend(digester, 1) = *word;
    }
    uint64_t *words = digester_extend(digester, 6);
    words[0] =
        (uint64_t)(entry->stretch - weaver->kernel->stretches.list.items) << 32 | strand->step;
    words[1] = (uint64_t)strand->lanes << 32 | strand->done;
    words[2] = moves ? (uint64_t)strand->round << 32 | strand->rounds : 0;
    words[3] = (uint64_t)weaver->met << 32 | weaver->waited;
    words[4] = (uint64_t)weaver->triggered << 32 | entry->length;
    words[5] = weaver->kernel->id;
    return digester_end(digester);
}
