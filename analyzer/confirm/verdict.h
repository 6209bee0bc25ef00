/* Holds the runs with either side delayed against each other, and says what follows. */
#ifndef RACETAPE_CONFIRM_VERDICT_H
#define RACETAPE_CONFIRM_VERDICT_H

#include "analyzer/base/exit_status.h"
#include "analyzer/confirm/orders.h"
#include "analyzer/confirm/suspect.h"

struct experiment {
    struct order order;
    uint64_t exit_status;
    char *database; /* With its launches and digests. */
};

/* How the results of two runs differ. */
struct change {
    int64_t launch_number; /* In its process, of the first launch that differs; or 0. */
    char *text;            /* NULL if they do not. */
    bool is_known;         /* All launches could be compared. */
};

bool has_flipped(const struct experiment runs[2]);

/* False after a message. The caller frees the text. */
bool find_change(const struct suspect *suspect, const struct experiment *a,
                 const struct experiment *b, struct change *change);

/* `noise` is how a repetition of the second run differs from it. */
enum exit_status print_verdict(const struct suspect *suspect, const struct experiment runs[2],
                               const struct change *change, const struct change *noise);

#endif
