#ifndef RACETAPE_CLI_ARGUMENTS_H
#define RACETAPE_CLI_ARGUMENTS_H

#include "analyzer/cli/commands.h"

#define parse_arguments(argc, argv, of)                                                            \
    parse_options(                                                                                 \
        argc, argv,                                                                                \
        &(struct syntax){"dump", COMMAND_WITHOUT_OPTIONS, (of)->usage, (of)->purpose, 1})

#endif
