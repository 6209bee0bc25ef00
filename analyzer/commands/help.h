#ifndef RACETAPE_COMMANDS_HELP_H
#define RACETAPE_COMMANDS_HELP_H

#include "analyzer/commands/arguments.h"

void print_help(const char *command, const struct syntax *syntax);

#endif
