#include "analyzer/confirm/verdict.h"

#include "analyzer/base/names.h"
#include "analyzer/base/text.h"
#include "analyzer/database/files.h"
#include "analyzer/reports/partings.h"
#include "analyzer/reports/printing.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define HEADING "%-9s"

bool has_flipped(const struct experiment runs[2]) {
    return runs[0].order.leads[1] > runs[1].order.leads[1] &&
           runs[1].order.leads[0] > runs[0].order.leads[0];
}

/* The first place at which they differ, or SIZE_MAX. */
static size_t first_difference(const uint64_t *a, size_t a_count, const uint64_t *b,
                               size_t b_count) {
    for (size_t i = 0; i < a_count && i < b_count; i++)
        if (a[i] != b[i])
            return i;
    return SIZE_MAX;
}

static bool find_parting(const char *path, const char *other, struct change *change) {
    struct database database;
    if (database_open(&database, path) && attach_baseline(&database, other)) {
        find_partings(&database);
        change->is_known = execute(&database,
                                   "SELECT min(difference != 'unknown' OR launch IS NULL"
                                   " OR old_launch IS NULL) FROM pairs",
                                   NO_VALUES);
        sqlite3_stmt *row = query(&database, "SELECT * FROM partings", NO_VALUES);
        if (next_row(&database, row)) {
            char *kernel = short_name(column_text(row, "kernel"));
            change->launch_number = column_number(row, "number");
            change->text =
                format_text("launch %" PRId64 ", of %s, %s", change->launch_number, kernel,
                            strcmp(column_text(row, "difference"), "unpaired") == 0
                                ? "is in only one of the runs"
                                : "stored something else");
            free(kernel);
        }
    }
    return database_close(&database);
}

/* A digest has all stores, and does not tell which of two came last. */
static char *change_of_last_store(const struct order *a, const struct order *b) {
    size_t at = first_difference(a->last_values.items, a->last_values.count, b->last_values.items,
                                 b->last_values.count);
    return at == SIZE_MAX ? NULL
                          : format_text("the later write left 0x%" PRIx64
                                        " in one run and 0x%" PRIx64 " in the other",
                                        a->last_values.items[at], b->last_values.items[at]);
}

bool find_change(const struct suspect *suspect, const struct experiment *a,
                 const struct experiment *b, struct change *change) {
    *change = (struct change){0};
    if (!find_parting(a->database, b->database, change))
        return false;
    if (!change->text && a->exit_status != b->exit_status)
        change->text = format_text("the program exited with %" PRIu64 " and with %" PRIu64,
                                   a->exit_status, b->exit_status);
    if (!change->text && side_writes(suspect, 0) && side_writes(suspect, 1) &&
        !suspect->fields[DELAY_IS_SHARED])
        change->text = change_of_last_store(&a->order, &b->order);
    return true;
}

static void print_run(const struct suspect *suspect, const struct order *order, unsigned delayed) {
    printf("Run %u delayed %s: ", delayed + 1, suspect->names[delayed]);
    uint64_t pairs = order->leads[0] + order->leads[1];
    if (!order->has_passed[delayed] || !order->has_passed[!delayed])
        printf("%s was not seen.\n", order->has_passed[delayed] ? "the other side" : "it");
    else if (!pairs)
        puts("the two touched different addresses.");
    else if (!order->leads[0] || !order->leads[1])
        printf("it came %s.\n", order->leads[delayed] ? "first" : "last");
    else
        printf("it came last in %" PRIu64 " of %" PRIu64 " pairs of their accesses.\n",
               order->leads[!delayed], pairs);
}

static void print_values_read(const struct suspect *suspect, const struct experiment runs[2]) {
    unsigned reader = side_writes(suspect, 0);
    if (side_writes(suspect, reader))
        return;
    const uint64_t *values[] = {runs[0].order.values[reader].items,
                                runs[1].order.values[reader].items};
    size_t at = first_difference(values[0], runs[0].order.values[reader].count, values[1],
                                 runs[1].order.values[reader].count);
    if (at == SIZE_MAX)
        printf(HEADING "got the same in both runs\n", "Read:");
    else
        printf(HEADING "got 0x%" PRIx64 " in run 1 and 0x%" PRIx64 " in run 2\n",
               "Read:", values[0][at], values[1][at]);
}

static const char *reason_for_one_order(const struct suspect *suspect,
                                        const struct experiment runs[2]) {
    for (const struct experiment *run = runs; run < runs + 2; run++)
        if (!run->order.leads[0] && !run->order.leads[1])
            return "The sides did not meet. Give the program and options that made the database; "
                   "only loads, stores and atomics can be delayed.";
    return suspect->is_within_warp
               ? "The lanes ran together on this GPU, which nothing promises."
               : "A longer --delay may flip it, unless this GPU's scheduling keeps the order.";
}

static enum exit_status conclude(const char *results, const char *detail, const char *verdict,
                                 enum exit_status status) {
    printf(HEADING "%s%s", "Results:", results, detail ? ": " : "");
    print_text(stdout, detail ? detail : "");
    printf("\n" HEADING "%s\n", "Verdict:", verdict);
    return status;
}

static bool drowns(const struct change *noise, const struct change *change) {
    return noise->text && (!change->launch_number ||
                           (noise->launch_number && noise->launch_number <= change->launch_number));
}

enum exit_status print_verdict(const struct suspect *suspect, const struct experiment runs[2],
                               const struct change *change, const struct change *noise) {
    print_run(suspect, &runs[0].order, 0);
    print_run(suspect, &runs[1].order, 1);
    printf("\n" HEADING "%s\n", "Order:", has_flipped(runs) ? "flipped" : "not flipped");
    if (!has_flipped(runs))
        return conclude("not compared", NULL, reason_for_one_order(suspect, runs), EXIT_INCOMPLETE);
    print_values_read(suspect, runs);
    if (change->text && drowns(noise, change))
        return conclude("vary even with the same delay", noise->text,
                        "The race is real, but other races or inputs hide what it changes.",
                        EXIT_INCOMPLETE);
    if (change->text)
        return conclude("changed", change->text, "The race is real, and it changes the results.",
                        EXIT_HAZARDS);
    if (!change->is_known)
        return conclude("not known for all launches", NULL, "The race is real.", EXIT_INCOMPLETE);
    return conclude("unchanged", NULL,
                    "The race is real. With this input, these two threads changed no result.",
                    EXIT_CLEAN);
}
