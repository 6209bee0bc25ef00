/* Puts the explanation of a finding's best witness into words. */
#ifndef RACETAPE_EXPLAIN_WORDING_H
#define RACETAPE_EXPLAIN_WORDING_H

#include "analyzer/explain/explanation.h"

/* The columns of the view `explanations`. The caller frees the last three. */
struct wording {
    const char *remedy, *outcome;
    char *why, *fix, *trial;
};

struct wording wording_of(const struct locations *locations, const struct finding *finding);

/* The caller frees it. */
char *label_of_event(const struct witness *witness, const struct timeline_event *event);

/* The templates of phrases.c, in which wording_of fills in the names in braces. */
struct phrases {
    const char *name, *why, *fix;
};

const struct phrases *phrases_for(const struct finding *finding);

/* A template in place of that fix, or NULL if the user writes CUDA or the fix is the same. */
const char *fix_in_users_language(const struct locations *locations, const struct finding *finding);

extern const char *const wait_phrases[LOGICAL_THREAD_KINDS];
extern const char *const timeline_phrases[TIMELINE_KINDS];

#endif
