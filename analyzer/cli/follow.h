/* Waits for a trace to grow. */
#ifndef RACETAPE_CLI_FOLLOW_H
#define RACETAPE_CLI_FOLLOW_H

#include "analyzer/model/recording.h"

/* Ready when given its first two. */
struct following {
    const char *path;
    double patience_seconds;
    struct digest state;   /* Of the trace, as it was last opened. */
    struct digest earlier; /* Of a trace that had ended at the start. */
    double opened_at;
    bool is_over; /* The recording is the last one. */
};

/* Opens the trace once it differs from the last time. One that has ended at the start may be an
 * earlier run's, and is opened only if no other replaces it soon. NULL after a message. */
struct recording *await_growth(struct following *following);

#endif
