#ifndef RACETAPE_SELECTION_EXPRESSIONS_H
#define RACETAPE_SELECTION_EXPRESSIONS_H

#include <regex.h>
#include <stdbool.h>

/* Compiles an extended regular expression that may also have \d, \D, classes such as \w within
 * brackets, and (?:...), as those written for NVIDIA's tools do. False after a message. */
bool compile_expression(regex_t *compiled, const char *option, const char *text);

#endif
