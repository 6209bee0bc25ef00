/* The values of --kernel-name and --kernel-name-exclude. */
#ifndef RACETAPE_SELECTION_PATTERNS_H
#define RACETAPE_SELECTION_PATTERNS_H

#include "recorder/selection/names.h"

/* A list, which is empty if NULL. */
struct kernel_pattern;

/* Adds those on each line of `text`. False after a message that names the option. */
bool add_kernel_patterns(struct kernel_pattern **list, const char *option, const char *text);
void free_kernel_patterns(struct kernel_pattern *list);

bool any_pattern_matches(const struct kernel_pattern *list, const char *mangled,
                         const struct spellings *spellings);

#endif
