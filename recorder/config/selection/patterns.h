/* The values of --kernel-name and --kernel-name-exclude. A pattern is either one of
 * compute-sanitizer's, which look at the mangled name, or a name with wildcards. That may match the
 * mangled name or any spelling of the demangled one. */
#ifndef RACETAPE_SELECTION_PATTERNS_H
#define RACETAPE_SELECTION_PATTERNS_H

#include "support/vector.h"

#include <stdbool.h>

struct kernel_patterns {
    VECTOR(struct kernel_pattern *) list;
};

/* Adds those on each line of `text`. False after a message that names the option. */
bool add_kernel_patterns(struct kernel_patterns *patterns, const char *option, const char *text);
void free_kernel_patterns(struct kernel_patterns *patterns);

/* Whether the kernel matches one of `included`, unless that is empty, and none of `excluded`. True
 * if memory runs out. */
bool passes_patterns(const struct kernel_patterns *included, const struct kernel_patterns *excluded,
                     const char *mangled);

/* Wildcards, and lists of them with one on each line. The patterns of kernels and those of NVTX
 * ranges share this, though they are in different libraries. */

/* Names have brackets of their own, so a name also fits itself. */
bool fits_wildcards(const char *pattern, const char *name);

/* Cuts off white space at both ends, in place. */
char *trim_blanks(char *text);

/* As strsep, for the next line that is not blank, trimmed. */
char *next_pattern_line(char **rest);

#endif
