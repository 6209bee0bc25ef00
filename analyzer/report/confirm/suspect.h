/* The race that is to be confirmed, as its first witness has it. */
#ifndef RACETAPE_CONFIRM_SUSPECT_H
#define RACETAPE_CONFIRM_SUSPECT_H

#include "analyzer/sql/statements.h"
#include "support/places.h"

struct suspect {
    uint64_t fields[DELAY_FIELDS];
    char *names[2];           /* Such as "the read by thread (1,0,0) of block (0,0,0)". */
    bool needs_binary_engine; /* Its places are offsets in machine code. */
    bool is_within_warp;
};

/* False after a message. Release it in any case. */
bool load_suspect(struct database *database, int64_t hazard, struct suspect *suspect);
void suspect_release(struct suspect *suspect);

static inline uint64_t field_of(const struct suspect *suspect, unsigned side,
                                enum side_field field) {
    return suspect->fields[DELAY_SIDES + side * SIDE_FIELDS + field];
}

/* For the launcher. */
char *option_to_delay(struct suspect suspect, unsigned side, double seconds);

#endif
