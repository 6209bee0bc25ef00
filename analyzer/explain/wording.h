/* Puts the explanation of a finding's best witness into words. */
#ifndef RACETAPE_EXPLAIN_WORDING_H
#define RACETAPE_EXPLAIN_WORDING_H

#include "analyzer/explain/explanation.h"

struct wording {
    const char *remedy, *outcome;
    char *why, *fix, *trial;
};

struct wording wording_of(const struct locations *locations, const struct finding *finding);
void wording_release(struct wording *wording);

/* The caller frees it. */
char *label_of_moment(const struct witness *witness, const struct moment *moment);

#endif
