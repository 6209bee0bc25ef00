#include "analyzer/report/stalls.h"

#include "analyzer/report/printing.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_LAUNCHES_SHOWN = 5,
    MAX_BLOCKS_SHOWN = 3,
};

/* A barrier is a source line, or without one an instruction. */
#define BARRIER "iif(line IS NULL, coalesce(offset, ''), file || ':' || line)"

static void print_blocks(struct database *database, uint64_t launch, sqlite3_stmt *barrier) {
    for (sqlite3_stmt *row =
             query(database,
                   "SELECT block, group_concat(first_thread"
                   " || iif(last_thread > first_thread, '-' || last_thread, ''), ', ') AS threads"
                   " FROM waiting_threads WHERE launch = ? AND CAST(" BARRIER " AS TEXT) = ?"
                   " GROUP BY block ORDER BY length(block), block LIMIT ?",
                   VALUES(number(launch), text(column_text(barrier, "barrier")),
                          number(MAX_BLOCKS_SHOWN)));
         next_row(database, row);)
        printf(LABEL "block %s: threads %s\n", "", column_text(row, "block"),
               column_text(row, "threads"));
    if (column_number(barrier, "blocks") > MAX_BLOCKS_SHOWN)
        printf(LABEL "and more, which the view waiting_threads lists\n", "");
}

static void print_barriers(struct database *database, uint64_t launch) {
    for (sqlite3_stmt *row =
             query(database,
                   "SELECT *, " BARRIER " AS barrier, count(DISTINCT block) AS blocks,"
                   " sum(last_thread - first_thread + 1) AS threads FROM waiting_threads"
                   " WHERE launch = ? GROUP BY barrier ORDER BY file, line, offset",
                   VALUES(number(launch)));
         next_row(database, row);) {
        printf(LABEL, "waiting");
        print_count(column_number(row, "threads"), "thread of ", "threads of ");
        print_count(column_number(row, "blocks"), "block at ", "blocks at ");
        print_place(row, "");
        putchar('\n');
        print_source(row);
        print_blocks(database, launch, row);
    }
}

static const char *occasion_of(const char *cause) {
    if (strcmp(cause, "timeout") == 0)
        return "at the timeout";
    return strcmp(cause, "fault") == 0 ? "when a kernel faulted" : "when the program was stopped";
}

void print_stalls(struct database *database) {
    int64_t count = 0;
    for (sqlite3_stmt *row = query(database, "SELECT * FROM stalled ORDER BY launch", NO_VALUES);
         next_row(database, row);) {
        if (count++ >= MAX_LAUNCHES_SHOWN)
            continue;
        printf("\nA launch had not ended %s:\n", occasion_of(column_text(row, "cause")));
        print_launch(database, row);
        print_barriers(database, (uint64_t)column_number(row, "launch"));
    }
    if (count > MAX_LAUNCHES_SHOWN)
        printf("\nNor had %" PRId64 " more, which the view stalled lists.\n",
               count - MAX_LAUNCHES_SHOWN);
}
