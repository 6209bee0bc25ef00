#include "analyzer/report/confirm/suspect.h"

#include "support/message.h"

#include <inttypes.h>
#include <string.h>

static const unsigned char sides_of_hazard[] = {
#include "analyzer/report/confirm/sides.sql.inc"
};

static void take_side(struct suspect *suspect, unsigned side, sqlite3_stmt *row) {
    uint64_t *fields = &suspect->fields[DELAY_SIDES + side * SIDE_FIELDS];
    fields[SIDE_PLACE] =
        place_number(column_text(row, "file"), (uint64_t)column_number(row, "line"),
                     (uint64_t)column_number(row, "offset"));
    fields[SIDE_WRITES] = strcmp(column_text(row, "role"), "write") == 0;
    fields[SIDE_LAUNCH] = (uint64_t)column_number(row, "launch");
    fields[SIDE_BLOCK] = (uint64_t)column_number(row, "block");
    fields[SIDE_THREAD] = (uint64_t)column_number(row, "thread");
    suspect->fields[DELAY_IS_SHARED] = (uint64_t)column_number(row, "is_shared");
    suspect->fields[DELAY_ADDRESS] = (uint64_t)column_number(row, "address");
    suspect->names[side] = format_text("%s", column_text(row, "name"));
    suspect->needs_binary_engine |= column_number(row, "needs_binary_engine") != 0;
    suspect->is_within_warp = column_number(row, "is_within_warp") != 0;
}

bool load_suspect(struct database *database, int64_t hazard, struct suspect *suspect) {
    *suspect = (struct suspect){{0}};
    unsigned count = 0;
    for (sqlite3_stmt *row =
             query(database, (const char *)sides_of_hazard, VALUES(number((uint64_t)hazard)));
         count < 2 && next_row(database, row); count++)
        take_side(suspect, count, row);
    if (count < 2 && !database->failed)
        message("hazard %" PRId64 " is no race between two threads, so there is no order to flip",
                hazard);
    return count == 2;
}

void suspect_release(struct suspect *suspect) {
    free(suspect->names[0]);
    free(suspect->names[1]);
}

char *option_to_delay(struct suspect suspect, unsigned side, double seconds) {
    suspect.fields[DELAY_SIDE] = side;
    suspect.fields[DELAY_NANOSECONDS] = (uint64_t)(1e9 * seconds);
    char *option = format_text("--" DELAY_OPTION);
    for (size_t i = 0; i < DELAY_FIELDS; i++) {
        char *longer = format_text("%s%c%" PRIu64, option, i ? ',' : '=', suspect.fields[i]);
        free(option);
        option = longer;
    }
    return option;
}
