#include "analyzer/report/confirm/verdict.h"

#include "analyzer/base/names.h"
#include "analyzer/report/triage/triage.h"
#include "analyzer/sql/files.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define HEADING "%-9s"
#define CHANGES_RESULTS "The race is real, and it changes the results."

static bool has_flipped(const struct delayed_run runs[FIRST_RUNS]) {
    return runs[0].order.times_first[1] > runs[1].order.times_first[1] &&
           runs[1].order.times_first[0] > runs[0].order.times_first[0];
}

static bool find_divergence(const char *path, const char *other, struct change *change) {
    struct database database;
    if (database_open(&database, path) && attach_baseline(&database, other)) {
        compare_digests(&database);
        change->is_known = execute(&database,
                                   "SELECT min(difference != 'unknown' OR launch IS NULL"
                                   " OR old_launch IS NULL) FROM pairs",
                                   NO_VALUES);
        sqlite3_stmt *row = query(&database, "SELECT * FROM divergences", NO_VALUES);
        if (next_row(&database, row)) {
            char *kernel = scoped_name(column_text(row, "kernel"));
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

bool find_change(const struct delayed_run *a, const struct delayed_run *b, struct change *change) {
    *change = (struct change){0};
    if (!find_divergence(a->database, b->database, change))
        return false;
    if (!change->text && a->exit_status != b->exit_status)
        change->text = format_text("the program exited with %" PRIu64 " and with %" PRIu64,
                                   a->exit_status, b->exit_status);
    return true;
}

static bool is_between_writes(const struct target_race *race) {
    return field_of(race, 0, SIDE_WRITES) && field_of(race, 1, SIDE_WRITES);
}

static bool has_values(const struct target_race *race, const struct delayed_run runs[FIRST_RUNS]) {
    const uint64_t *bytes = runs[0].order.value_bytes;
    return is_between_writes(race) ? bytes[0] && bytes[0] == bytes[1]
                                   : bytes[field_of(race, 0, SIDE_WRITES)] != 0;
}

/* True if the race's order decides between two values of its own word, which it then stores. */
static bool find_differing_values(const struct target_race *race,
                                  const struct delayed_run runs[FIRST_RUNS], uint64_t values[2]) {
    if (!has_values(race, runs))
        return false;
    memcpy(values, runs[0].order.unequal_values, sizeof runs[0].order.unequal_values);
    if (is_between_writes(race))
        return values[0] != values[1];
    size_t reader = field_of(race, 0, SIDE_WRITES);
    const struct order *a = &runs[0].order;
    const struct order *b = &runs[1].order;
    for (size_t i = 0; i < a->values[reader].count && i < b->values[reader].count; i++) {
        values[0] = a->values[reader].items[i];
        values[1] = b->values[reader].items[i];
        if (values[0] != values[1])
            return true;
    }
    return false;
}

/* A digest has all stores, and does not tell which of two came last. */
static bool decides_final_value(const struct target_race *race,
                                const struct delayed_run runs[FIRST_RUNS]) {
    uint64_t values[2];
    return is_between_writes(race) && !race->fields[DELAY_IS_SHARED] &&
           find_differing_values(race, runs, values);
}

/* Equal digests can be chance: another thread that races freely may store what the delayed one
 * stored in the other run. */
bool needs_repetitions(const struct target_race *race, const struct delayed_run runs[FIRST_RUNS],
                       const struct change *change) {
    uint64_t values[2];
    return has_flipped(runs) && !decides_final_value(race, runs) &&
           (change->text || find_differing_values(race, runs, values));
}

static void print_run(const struct target_race *race, const struct order *order, unsigned delayed) {
    printf("Run %u delayed %s: ", delayed + 1, race->names[delayed]);
    uint64_t pairs = order->times_first[0] + order->times_first[1];
    if (!order->has_passed[delayed] || !order->has_passed[!delayed])
        printf("%s was not seen.\n", order->has_passed[delayed] ? "the other side" : "it");
    else if (!pairs)
        puts("the two touched different addresses.");
    else if (!order->times_first[0] || !order->times_first[1])
        printf("it came %s.\n", order->times_first[delayed] ? "first" : "last");
    else
        printf("it came last in %" PRIu64 " of %" PRIu64 " pairs of their accesses.\n",
               order->times_first[!delayed], pairs);
}

/* True if they differ. */
static bool print_values(const struct target_race *race,
                         const struct delayed_run runs[FIRST_RUNS]) {
    uint64_t values[2];
    bool differ = find_differing_values(race, runs, values);
    printf(HEADING, "Values:");
    if (!has_values(race, runs))
        puts("not comparable");
    else if (!differ)
        puts(is_between_writes(race) ? "both stored the same" : "the read got the same");
    else if (is_between_writes(race))
        printf("one stored 0x%" PRIx64 " and the other 0x%" PRIx64 "\n", values[0], values[1]);
    else
        printf("the read got 0x%" PRIx64 " in run 1 and 0x%" PRIx64 " in run 2\n", values[0],
               values[1]);
    return differ;
}

static const char *reason_for_one_order(const struct target_race *race,
                                        const struct delayed_run runs[FIRST_RUNS]) {
    for (const struct delayed_run *run = runs; run < runs + FIRST_RUNS; run++)
        if (!run->order.times_first[0] && !run->order.times_first[1])
            return "The sides did not meet. Give the program and options that made the database; "
                   "only loads, stores and atomics can be delayed.";
    return race->is_within_warp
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

/* Whether runs with the same delay differ no later than `change` does. */
static bool masks(const struct change *noise, const struct change *change) {
    return noise->text && (!change->launch_number ||
                           (noise->launch_number && noise->launch_number <= change->launch_number));
}

static bool is_in_own_launch(const struct target_race *race, const struct change *change) {
    return (uint64_t)change->launch_number == field_of(race, 0, SIDE_LAUNCH) ||
           (uint64_t)change->launch_number == field_of(race, 1, SIDE_LAUNCH);
}

static bool precedes_race(const struct target_race *race, const struct change *change) {
    return change->launch_number &&
           (uint64_t)change->launch_number < field_of(race, 0, SIDE_LAUNCH) &&
           (uint64_t)change->launch_number < field_of(race, 1, SIDE_LAUNCH);
}

/* The same race between other threads often makes a launch vary whatever the delay. */
static enum exit_status judge_change(const struct target_race *race, const struct change *change,
                                     const struct change noises[FIRST_RUNS], bool values_differ) {
    const struct change *noise = masks(&noises[0], change)   ? &noises[0]
                                 : masks(&noises[1], change) ? &noises[1]
                                                             : NULL;
    if (noise && values_differ && is_in_own_launch(race, change) && !precedes_race(race, noise))
        return conclude("changed", change->text,
                        "The race is real, and decides a value. The results vary with the same "
                        "delay too, so other threads or races have a part.",
                        EXIT_HAZARDS);
    if (noise)
        return conclude("vary even with the same delay", noise->text,
                        "The race is real. Other races or changing inputs hide whether it matters.",
                        EXIT_INCOMPLETE);
    if (precedes_race(race, change) ||
        (!values_differ && change->launch_number && !is_in_own_launch(race, change)))
        return conclude("differ elsewhere", change->text,
                        "The race is real, but nothing ties that difference to it.",
                        EXIT_INCOMPLETE);
    return conclude("changed", change->text, CHANGES_RESULTS, EXIT_HAZARDS);
}

enum exit_status print_verdict(const struct target_race *race,
                               const struct delayed_run runs[FIRST_RUNS],
                               const struct change *change,
                               const struct change noises[FIRST_RUNS]) {
    print_run(race, &runs[0].order, 0);
    print_run(race, &runs[1].order, 1);
    printf("\n" HEADING "%s\n", "Order:", has_flipped(runs) ? "flipped" : "not flipped");
    if (!has_flipped(runs))
        return conclude("not compared", NULL, reason_for_one_order(race, runs), EXIT_INCOMPLETE);
    bool values_differ = print_values(race, runs);
    if (decides_final_value(race, runs))
        return conclude("changed", "the order decides which of these stays", CHANGES_RESULTS,
                        EXIT_HAZARDS);
    if (change->text)
        return judge_change(race, change, noises, values_differ);
    /* The first runs agree, so a repetition that differs from one differs from both. */
    const struct change *earliest = masks(&noises[1], &noises[0]) ? &noises[1] : &noises[0];
    if (earliest->text)
        return judge_change(race, earliest, noises, values_differ);
    if (!change->is_known)
        return conclude("not known for all launches", NULL, "The race is real.", EXIT_INCOMPLETE);
    if (values_differ || !has_values(race, runs))
        return conclude("the same, as far as digests show", NULL,
                        "The race is real, and may change what atomics or copies leave.",
                        EXIT_INCOMPLETE);
    return conclude("unchanged", NULL,
                    "The race is real. With this input, these two threads changed no result.",
                    EXIT_CLEAN);
}
