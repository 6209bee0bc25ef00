/* What a program may do to its process that the injected library must survive. */
#ifndef RACETAPE_RECORDER_SCENARIOS_H
#define RACETAPE_RECORDER_SCENARIOS_H

#include <stdbool.h>

/* False if there is no scenario of that name. */
bool run_scenario(const char *name);

#endif
