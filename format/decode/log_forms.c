#include "format/decode/log_forms.h"

#include <string.h>

const uint64_t **strip_entry(const struct entry_words *entry, uint64_t *words,
                             const uint64_t **next) {
    const struct log_stretch *stretch = entry->stretch;
    if (!stretch || stretch->has_unique_events ||
        rt_unpack(*entry->words, RT_ENTRY_LENGTH) < stretch->cells)
        return NULL;
    memcpy(words, entry->words, entry->count * sizeof *words);
    const uint64_t *row = entry->words + 1;
    const uint64_t *end = entry->words + entry->count;
    for (uint32_t cells = variable_cells(stretch) >> 1; cells; cells >>= 1) {
        if (cells & 1) {
            *next++ = row;
            words[row - entry->words] = *row & ~base_bits(*row);
        }
        row = skip_row(row, end);
    }
    return next;
}

unsigned variable_of_access(const struct log_decoder *decoder) {
    unsigned cell = decoder->step->address_cell;
    uint32_t cells = variable_cells(decoder->entry.stretch);
    if (!(cells >> cell & 1))
        return FROM_NO_VARIABLE;
    if (decoder->event.shape.lanes & ~entry_row(&decoder->entry, cell).lanes)
        return FROM_ABSENT_LANES;
    return (unsigned)__builtin_popcount(cells & ((1U << cell) - 1));
}
