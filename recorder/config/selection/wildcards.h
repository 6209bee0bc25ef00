/* Wildcards, and lists of them with one on each line. The patterns of kernels and those of NVTX
 * ranges share this, though they are in different libraries. */
#ifndef RACETAPE_SELECTION_WILDCARDS_H
#define RACETAPE_SELECTION_WILDCARDS_H

#include <stdbool.h>

/* Names have brackets of their own, so a name also fits itself. */
bool fits_wildcards(const char *pattern, const char *name);

/* Cuts off white space at both ends, in place. */
char *trim_blanks(char *text);

/* As strsep, for the next line that is not blank, trimmed. */
char *next_pattern_line(char **rest);

#endif
