/* The form of a warp's log, as token_forms.h has it for tokens. Its variables are the bases of the
 * rows that hold nothing but global addresses. */
#ifndef RACETAPE_DECODE_LOG_FORMS_H
#define RACETAPE_DECODE_LOG_FORMS_H

#include "format/decode/log_decoder.h"

/* As a mask. */
static inline uint32_t variable_cells(const struct log_stretch *stretch) {
    return stretch->address_cells & ~stretch->other_cells;
}

/* The bits of a row's first word that are its base. */
static inline uint64_t base_bits(uint64_t first) {
    return rt_unpack(first, RT_ROW_FORM) > RT_ROW_PACKED ? rt_field_max(RT_SHORT_ROW_BASE)
                                                         : rt_field_max(RT_ROW_BASE);
}

/* Copies an entry's form to `words`, and lists the rows of its variables from `next` on. Returns
 * the place after those, or NULL if it has no form: it is damaged, or has unique events. */
const uint64_t **strip_entry(const struct entry_words *entry, uint64_t *words,
                             const uint64_t **next);

enum {
    FROM_NO_VARIABLE = RT_ENTRY_CELLS,
    FROM_ABSENT_LANES, /* Then an equal form does not mean equal events. */
};

/* Of the access that the decoder has just given: the index among its entry's variables of that from
 * which its address follows, or one of the above. */
unsigned variable_of_access(const struct log_decoder *decoder);

#endif
