/* Has the launcher record a program, for the commands that go on afterwards. */
#ifndef RACETAPE_CLI_RECORDING_RUNS_H
#define RACETAPE_CLI_RECORDING_RUNS_H

#include "analyzer/cli/arguments.h"
#include "analyzer/model/recording.h"

/* A new directory in `parent`, or else among the temporary files. NULL after a message. */
char *make_work_directory(const char *parent);

/* True if there is a trace; `status` is the launcher's. It explains its own failures. */
bool run_launcher(const struct arguments *arguments, char **program, char *trace, int *status);

bool has_recording_failed(const struct recording *recording, int launcher_status);

/* The launcher's option that stands for --values-at. NULL after a message. */
char *option_to_compare(const char *path);

/* Adds that to the options of the recording, if it is due. False after a message. */
bool resolve_values_at(struct arguments *arguments);

#endif
