/* The values of --kernel-name and --kernel-name-exclude. A pattern is either one of
 * compute-sanitizer's, which look at the mangled name, or a name with wildcards. That may match the
 * mangled name or any spelling of the demangled one. */
#ifndef RACETAPE_SELECTION_PATTERNS_H
#define RACETAPE_SELECTION_PATTERNS_H

#include "support/vector.h"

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

#endif
