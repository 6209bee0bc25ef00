/* The race that is to be confirmed, as its first witness has it. */
#ifndef RACETAPE_CONFIRM_RACE_H
#define RACETAPE_CONFIRM_RACE_H

#include "analyzer/sql/statements.h"
#include "support/places.h"

struct target_race {
    uint64_t fields[DELAY_FIELDS];
    char *names[2];           /* Such as "the read by thread (1,0,0) of block (0,0,0)". */
    bool needs_binary_engine; /* Its places are offsets in machine code. */
    bool is_within_warp;
};

/* From the columns file, line and offset. */
uint32_t place_of_row(sqlite3_stmt *row);

/* False after a message. Release it in any case. */
bool load_target_race(struct database *database, int64_t hazard, struct target_race *race);
void target_race_release(struct target_race *race);

static inline uint64_t field_of(const struct target_race *race, unsigned side,
                                enum side_field field) {
    return race->fields[DELAY_SIDES + side * SIDE_FIELDS + field];
}

/* The launcher's option that delays this side. The caller frees it. */
char *option_to_delay(struct target_race race, unsigned side, double seconds);

#endif
