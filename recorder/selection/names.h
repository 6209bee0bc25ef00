/* Names against wildcards, as users write them. */
#ifndef RACETAPE_SELECTION_NAMES_H
#define RACETAPE_SELECTION_NAMES_H

#include <stdbool.h>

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

#endif
