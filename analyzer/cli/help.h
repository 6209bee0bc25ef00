#ifndef RACETAPE_CLI_HELP_H
#define RACETAPE_CLI_HELP_H

#include "analyzer/cli/arguments.h"

void print_help(const char *command, const struct syntax *syntax);

#endif
