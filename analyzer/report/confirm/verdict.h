/* The verdict of `racetape confirm`. The program runs twice, each time with one side of the race
 * delayed. If that flips the order of the sides and the results differ, each run is repeated with
 * the same delay. What differs between a run and its repetition is noise, and is not blamed on the
 * race. */
#ifndef RACETAPE_CONFIRM_VERDICT_H
#define RACETAPE_CONFIRM_VERDICT_H

#include "analyzer/base/exit_status.h"
#include "analyzer/report/confirm/orders.h"
#include "analyzer/report/confirm/race.h"

struct delayed_run {
    struct order order;
    uint64_t exit_status;
    char *database; /* With its launches and digests. */
};

enum {
    FIRST_RUNS = 2, /* With either side delayed. */
    ALL_RUNS = 4,   /* Each again, to tell whether results vary by themselves. */
};

/* How the results of two runs differ. */
struct change {
    int64_t launch_number; /* In its process, of the first launch that differs; or 0. */
    char *text;            /* NULL if they do not. */
    bool is_known;         /* All launches could be compared. */
};

/* False after a message. The caller frees the text. */
bool find_change(const struct delayed_run *a, const struct delayed_run *b, struct change *change);

bool needs_repetitions(const struct target_race *race, const struct delayed_run runs[FIRST_RUNS],
                       const struct change *change);

/* `noises` are how the repetitions differ from the first runs. */
enum exit_status print_verdict(const struct target_race *race,
                               const struct delayed_run runs[FIRST_RUNS],
                               const struct change *change, const struct change noises[FIRST_RUNS]);

#endif
