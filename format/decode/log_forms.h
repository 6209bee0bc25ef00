/* The form of a warp's log, as token_forms.h has it for tokens. Its variables are the bases of the
 * rows that hold nothing but global addresses. */
#ifndef RACETAPE_DECODE_LOG_FORMS_H
#define RACETAPE_DECODE_LOG_FORMS_H

#include "format/decode/log_decoder.h"

/* As a mask. */
static inline uint32_t variable_cells(const struct log_stretch *stretch) {
    return stretch->address_cells & ~stretch->other_cells;
}

/* Copies an entry's form to `words`, and adds its variables from `next` on. Returns the place after
 * those, or NULL if it has no form: it is damaged, or a step has a ticket or calls the heap. */
uint64_t *strip_entry(const struct entry_words *entry, uint64_t *words, uint64_t *next);

enum {
    FROM_NO_VARIABLE = RT_ENTRY_CELLS,
    FROM_ABSENT_LANES, /* Then an equal form does not mean equal events. */
};

/* Of the access that the decoder has just given: the index among its entry's variables of that from
 * which its address follows, or one of the above. */
unsigned variable_of_access(const struct log_decoder *decoder);

#endif
