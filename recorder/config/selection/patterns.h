#ifndef RACETAPE_SELECTION_PATTERNS_H
#define RACETAPE_SELECTION_PATTERNS_H

#include <regex.h>
#include <stdbool.h>

/* Names against wildcards, as users write them. */

enum {
    SPELLINGS = 4
};

/* A kernel's demangled name without blanks, and the same with less and less of it: no result type,
 * no parameters, no template arguments. */
struct spellings {
    char *texts[SPELLINGS];
};

/* False if memory runs out. Either way the caller frees them. */
bool spell_name(const char *mangled, struct spellings *spellings);
void free_spellings(struct spellings *spellings);

void remove_blanks(char *text);

/* The pattern has no blanks, and may leave out the leading namespaces. */
bool is_spelled(const struct spellings *spellings, const char *pattern);

/* The offset of the first of `stops` outside all brackets, or of the end. */
unsigned span_outside_brackets(const char *text, const char *stops);

/* Compiles an extended regular expression that may also have \d, \D, classes such as \w within
 * brackets, and (?:...), as those written for NVIDIA's tools do. False after a message. */
bool compile_expression(regex_t *compiled, const char *option, const char *text);

/* The values of --kernel-name and --kernel-name-exclude. */

/* A list, which is empty if NULL. */
struct kernel_pattern;

/* Adds those on each line of `text`. False after a message that names the option. */
bool add_kernel_patterns(struct kernel_pattern **list, const char *option, const char *text);
void free_kernel_patterns(struct kernel_pattern *list);

bool any_pattern_matches(const struct kernel_pattern *list, const char *mangled,
                         const struct spellings *spellings);

#endif
