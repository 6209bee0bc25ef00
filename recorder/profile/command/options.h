#ifndef RACETAPE_PROFILE_OPTIONS_H
#define RACETAPE_PROFILE_OPTIONS_H

#include "support/options.h"

#define profile_options options

/* False after a message. Exits after --help. With `shown` there is no output and no program. */
bool parse_profile_options(int argc, char **argv, struct options *options);

#endif
