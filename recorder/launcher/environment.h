/* The variables that make the driver load the recorder into a program. */
#ifndef RACETAPE_LAUNCHER_ENVIRONMENT_H
#define RACETAPE_LAUNCHER_ENVIRONMENT_H

#include "recorder/launcher/options.h"

/* These return false after a message. */
bool set_recorder_environment(const struct options *options,
                              const struct selection_request *filters);
bool set_trace_environment(const char *trace);

#endif
