/* What `check` does while the program runs: it follows the trace into a cache, so that the analysis
 * at the end finds most of its results there, and names the first hazard. Unless the trace is to be
 * kept, it discards the packets that are done with. On a terminal it also tells what has been
 * recorded.
 *
 * Each takes place in a child process of low priority. So nothing that befalls it, such as a
 * lack of memory, touches the run or its result, and it can be ended at any moment. */
#ifndef RACETAPE_CLI_BACKGROUND_H
#define RACETAPE_CLI_BACKGROUND_H

#include "analyzer/base/exit_status.h"
#include "analyzer/model/results.h"
#include "analyzer/report/triage/triage.h"

#include <sys/types.h>

/* Ready when given its first three. */
struct background {
    const struct options *options;
    const struct triage *triage;
    const char *trace;
    char *directory, *cache_path;
    char *mark_path; /* Exists once packets have been discarded. */
    bool has_discarded;
    struct exit_hook hook;
    pid_t follower, progress;
    double started_at;
    _Atomic double *reading_since; /* The follower's, in shared memory. May be NULL. */
};

/* Before the command has started any thread. Its files go into a new directory in `work`. */
void background_start(struct background *background, const char *work);
void background_stop(struct background *background);

/* Once it has stopped. The results are those of any other analysis of the recording. */
struct results *finish_analysis(const struct background *background,
                                const struct recording *recording);

/* Removes its files. */
void background_release(struct background *background);

#endif
