/* Waits for a trace to grow. */
#ifndef RACETAPE_CLI_FOLLOW_H
#define RACETAPE_CLI_FOLLOW_H

#include "analyzer/model/recording.h"

/* Ready when given its first three. The caller releases the prefixes. */
struct following {
    const char *path;
    double patience_seconds;
    unsigned threads;      /* Of the analysis. */
    struct digest state;   /* Of the trace, as it was last seen. */
    struct digest opened;  /* Of the trace and its prefixes, as they were last opened. */
    struct digest earlier; /* Of a trace that had ended at the start. */
    struct prefixes prefixes;
    double grown_at, opened_at, due_at, look_seconds;
    double packet_seconds; /* For the caller to set, from the results of each round. */
    bool is_over;          /* The recording is the last one. */
};

/* Opens the trace, or its prefixes while it grows, once it differs from the last time. One that has
 * ended at the start may be an earlier run's, and is opened only if no other replaces it soon. NULL
 * after a message. */
struct recording *await_growth(struct following *following);

#endif
