/* A passage is a series of steps that touch only shared memory. Most blocks and rounds go through
 * it with the same cells, so the survey weaves it once and remembers the outcome. */
#ifndef RACETAPE_DECODE_PASSAGES_H
#define RACETAPE_DECODE_PASSAGES_H

#include "analyzer/decode/weaver.h"

enum {
    MIN_PASSAGE_STEPS = 4, /* Fewer are cheaper to weave than to look up. */
};

/* Of all that decides the events of the passage that the weaver is in. */
struct digest digest_of_passage(struct digester *digester, const struct weaver *weaver);

#endif
