/* The source lines that a trace has brought along. Empty when zeroed. */
#ifndef RACETAPE_MODEL_EXCERPTS_H
#define RACETAPE_MODEL_EXCERPTS_H

#include "analyzer/base/memory.h"
#include "racetape/records.h"

struct excerpts {
    VECTOR(const char *) texts;
    struct map index; /* From a hash of file and line to 1 + the text's index. */
};

/* Of the processes that have a line, the first counts. */
void excerpts_add(struct excerpts *excerpts, const struct rt_excerpt *excerpt);
void excerpts_release(struct excerpts *excerpts);

/* NULL if the trace lacks the line. */
const char *excerpt_at(const struct excerpts *excerpts, const char *file, uint64_t line);

#endif
