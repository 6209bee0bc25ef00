#include "analyzer/report/confirm/race.h"

#include "analyzer/base/text_stream.h"
#include "support/message.h"

#include <inttypes.h>
#include <string.h>

static const unsigned char sides_of_hazard[] = {
#include "analyzer/report/confirm/sides.sql.inc"
};

uint32_t place_of_row(sqlite3_stmt *row) {
    return place_number(column_text(row, "file"), (uint64_t)column_number(row, "line"),
                        (uint64_t)column_number(row, "offset"));
}

static void take_side(struct target_race *race, unsigned side, sqlite3_stmt *row) {
    uint64_t *fields = &race->fields[DELAY_SIDES + side * SIDE_FIELDS];
    fields[SIDE_PLACE] = place_of_row(row);
    fields[SIDE_WRITES] = strcmp(column_text(row, "role"), "write") == 0;
    fields[SIDE_LAUNCH] = (uint64_t)column_number(row, "launch");
    fields[SIDE_BLOCK] = (uint64_t)column_number(row, "block");
    fields[SIDE_THREAD] = (uint64_t)column_number(row, "thread");
    race->fields[DELAY_IS_SHARED] = (uint64_t)column_number(row, "is_shared");
    race->fields[DELAY_ADDRESS] = (uint64_t)column_number(row, "address");
    race->names[side] = format_text("%s", column_text(row, "name"));
    race->needs_binary_engine |= column_number(row, "needs_binary_engine") != 0;
    race->is_within_warp = column_number(row, "is_within_warp") != 0;
}

bool load_target_race(struct database *database, int64_t hazard, struct target_race *race) {
    *race = (struct target_race){{0}};
    unsigned count = 0;
    for (sqlite3_stmt *row =
             query(database, (const char *)sides_of_hazard, VALUES(number((uint64_t)hazard)));
         count < 2 && next_row(database, row); count++)
        take_side(race, count, row);
    if (count < 2 && !database->failed)
        message("hazard %" PRId64 " is no race between two threads, so there is no order to flip",
                hazard);
    return count == 2;
}

void target_race_release(struct target_race *race) {
    free(race->names[0]);
    free(race->names[1]);
}

char *option_to_delay(struct target_race race, unsigned side, double seconds) {
    race.fields[DELAY_SIDE] = side;
    race.fields[DELAY_NANOSECONDS] = (uint64_t)(1e9 * seconds);
    char *option = NULL;
    FILE *out = open_text(&option);
    for (size_t i = 0; i < DELAY_FIELDS; i++)
        fprintf(out, "%s%" PRIu64, i ? "," : "--" DELAY_OPTION "=", race.fields[i]);
    fclose(out);
    return option;
}
