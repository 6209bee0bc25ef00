/* The launchers are the recorder's programs, which run the user's program with the recorder or the
 * profiler attached. They are separate executables, so that this one needs no CUDA. */
#ifndef RACETAPE_CLI_LAUNCHER_H
#define RACETAPE_CLI_LAUNCHER_H

#include "analyzer/model/recording.h"

#define RECORD_LAUNCHER "racetape-record"
#define PROFILE_LAUNCHER "racetape-profile"

enum {
    EXIT_RECORDING_FAILED = 125,
};

/* Options for the launcher, each as one word such as "--pool=1G". It owns the words. */
struct launcher_options {
    VECTOR(char *) words;
};

void launcher_options_release(struct launcher_options *options);

/* The launcher reads no database, so this adds the places that `--values-at path` is to compare.
 * `path` may be NULL. False after a message. */
bool resolve_values_at(struct launcher_options *options, const char *path);

/* The caller frees its path. NULL after a message. */
char *find_launcher(const char *name);

/* A new directory in `parent`, or else among the temporary files. NULL after a message. */
char *make_work_directory(const char *parent);

/* Records a program. True if there is a trace; the launcher explains its own failures. `status`
 * is its wait status. */
bool run_launcher(const struct launcher_options *options, char **program, char *trace, int *status);

bool has_recording_failed(const struct recording *recording, int launcher_status);

#endif
