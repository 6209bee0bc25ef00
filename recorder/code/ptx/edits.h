/* Insertions into the source and replacements of its text. They are gathered in any order, may
 * be changed or taken back until the end, and are then applied in one pass. */
#ifndef RACETAPE_PTX_EDITS_H
#define RACETAPE_PTX_EDITS_H

#include "recorder/code/ptx/lexer.h"

/* The order of edits at one place. Those of one side keep the order in which they were made. */
enum side {
    SIDE_AFTER,
    SIDE_BEFORE,
    SIDE_INSTEAD,
};

struct edit {
    struct text old;
    enum side side;
    const char *text;
    size_t number;
    size_t supersedes; /* 1 + the number of an earlier edit that this one cancels, or 0. */
};

struct edits {
    struct arena *arena;
    VECTOR(struct edit) list;
};

/* Returns its number. */
size_t add_edit(struct edits *edits, struct text at, enum side side, const char *text);

/* The caller frees the result. */
char *apply_edits(struct edits *edits, struct text source);

#endif
