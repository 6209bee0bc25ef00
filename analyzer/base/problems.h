/* The reasons why a trace is not whole, as text for the user. */
#ifndef RACETAPE_BASE_PROBLEMS_H
#define RACETAPE_BASE_PROBLEMS_H

#include "racetape/reader.h"
#include "support/vector.h"

/* Empty when zeroed. */
struct problems {
    VECTOR(char *) texts;
    size_t additions; /* Also those that are not listed. */
    bool has_unread_chunk;
};

/* Takes the text, and drops it if it is there already. */
void add_problem(struct problems *problems, char *text);
void add_chunk_problem(struct problems *problems, const struct rt_part *part,
                       const struct rt_chunk *chunk, const char *cause);

/* Prints them as messages, and tells whether there were none. */
bool is_whole_or_complain(const struct problems *problems);

void problems_release(struct problems *problems);

#endif
