/* The part of a text report that tells what was recorded, and what was not checked. */
#include "analyzer/report/text_sections.h"

#include "analyzer/report/printing.h"

#include <inttypes.h>

enum {
    MAX_KERNELS_SHOWN = 10,
    MAX_LAUNCHES_SHOWN = 5,
    MAX_BLOCKS_SHOWN = 3,
};

static void print_share(sqlite3_stmt *row) {
    printf("%" PRId64 " of ", column_number(row, "recorded"));
    print_count(column_number(row, "launches"), "launch", "launches");
    if (column_number(row, "in_part"))
        printf(" (%" PRId64 " in part)", column_number(row, "in_part"));
}

static void print_thinned_kernels(struct database *database, int64_t count) {
    for (sqlite3_stmt *row = query(database,
                                   "SELECT * FROM coverage WHERE reasons IS NOT NULL"
                                   " ORDER BY recorded > 0, left_out DESC, kernel LIMIT ?",
                                   VALUES(number(MAX_KERNELS_SHOWN)));
         next_row(database, row);) {
        fputs("  ", stdout);
        print_share(row);
        fputs(", limited by ", stdout);
        print_column(row, "reasons");
        fputs(": ", stdout);
        print_name(column_text(row, "kernel"));
        putchar('\n');
    }
    if (count > MAX_KERNELS_SHOWN)
        printf("  and %" PRId64 " more, which the view coverage lists\n",
               count - MAX_KERNELS_SHOWN);
}

static void print_selection(struct database *database) {
    sqlite3_stmt *row =
        query(database,
              "SELECT *, launches - recorded - named AS dropped FROM"
              " (SELECT selection, stopped_at_limit, launches + left_out_launches AS launches,"
              "  launches AS recorded, kernels FROM summary), coverage_totals",
              NO_VALUES);
    if (!next_row(database, row) || !column_number(row, "launches"))
        return;
    fputs("Coverage: ", stdout);
    print_share(row);
    printf(" and %" PRId64 " of ", column_number(row, "kernels"));
    print_count(column_number(row, "all_kernels"), "kernel recorded", "kernels recorded");
    fputs(*column_text(row, "selection") ? ", with " : "", stdout);
    print_column(row, "selection");
    putchar('\n');
    int64_t repeats = execute(database, "SELECT repeats FROM repetition", NO_VALUES);
    if (repeats)
        printf("  %" PRId64 " of them as repeats, which have the accesses of an earlier launch\n",
               repeats);
    if (column_number(row, "dropped"))
        printf("  the first %" PRId64 " made room for newer ones\n", column_number(row, "dropped"));
    if (column_number(row, "stopped_at_limit"))
        puts("  recording stopped at the size limit, and later launches are not counted");
    if (execute(database, "SELECT is_shared FROM sharing", NO_VALUES))
        puts("  memory is shared with another process or GPU, and races with that are not checked");
    print_thinned_kernels(database, column_number(row, "thinned"));
}

static void print_unchecked(struct database *database) {
    const char *heading = "\nKernels that are unchecked:\n";
    for (sqlite3_stmt *row = query(database,
                                   "SELECT kernel, group_concat(reason, '; ') AS reasons,"
                                   " max(wholly) AS wholly FROM open_gaps GROUP BY kernel",
                                   NO_VALUES);
         next_row(database, row); heading = "") {
        printf("%s  ", heading);
        print_name(column_text(row, "kernel"));
        printf("\n    %s: ", column_number(row, "wholly") ? "not checked" : "checked in part");
        print_column(row, "reasons");
        putchar('\n');
    }
}

static void count_accepted_gaps(struct database *database) {
    for (sqlite3_stmt *row =
             query(database,
                   "SELECT count(DISTINCT kernel) AS kernels, CASE WHEN is_internal"
                   " THEN 'only inside libraries' WHEN suppressed NOTNULL THEN 'and suppressed'"
                   " ELSE 'as in the baseline' END AS why FROM gap_statuses"
                   " WHERE id NOT IN (SELECT id FROM open_gaps) GROUP BY why",
                   NO_VALUES);
         next_row(database, row);) {
        fputs("  ", stdout);
        print_count(column_number(row, "kernels"), "kernel is", "kernels are");
        printf(" unchecked %s; see the view unchecked\n", column_text(row, "why"));
    }
}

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
                   "SELECT *, offset AS code_offset, " BARRIER
                   " AS barrier, count(DISTINCT block) AS blocks,"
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

static const char *stop_phrase(const char *cause) {
    if (strcmp(cause, "timeout") == 0)
        return "at the timeout";
    return strcmp(cause, "fault") == 0 ? "when a kernel faulted" : "when the program was stopped";
}

/* The launches that had not ended, and which threads waited at which barrier. The plus keeps SQLite
 * from walking all launches to save a sort. */
static void print_stalls(struct database *database) {
    int64_t count = 0;
    for (sqlite3_stmt *row = query(database, "SELECT * FROM stalled ORDER BY +launch", NO_VALUES);
         next_row(database, row);) {
        if (count++ >= MAX_LAUNCHES_SHOWN)
            continue;
        printf("\nA launch had not ended %s:\n", stop_phrase(column_text(row, "cause")));
        print_launch(database, row);
        print_barriers(database, (uint64_t)column_number(row, "launch"));
    }
    if (count > MAX_LAUNCHES_SHOWN)
        printf("\nNor had %" PRId64 " more, which the view stalled lists.\n",
               count - MAX_LAUNCHES_SHOWN);
}

void print_coverage(struct database *database) {
    print_selection(database);
    count_accepted_gaps(database);
    const char *heading = "\nThe trace is not whole, so hazards may be missing:\n";
    for (sqlite3_stmt *row = query(database, "SELECT message FROM problems", NO_VALUES);
         next_row(database, row); heading = "") {
        printf("%s  ", heading);
        print_column(row, "message");
        putchar('\n');
    }
    if (execute(database, "SELECT launches FROM summary", NO_VALUES) == 0)
        puts("\nNo kernel was recorded, so none was checked.");
    sqlite3_stmt *program = query(database, "SELECT * FROM program WHERE is_cut_short", NO_VALUES);
    if (next_row(database, program))
        printf("\nThe program %s, so the rest of its work was not checked.\n",
               column_text(program, "failure"));
    print_unchecked(database);
    print_stalls(database);
}
