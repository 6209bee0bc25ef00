/* What note.c and notebook.c share. */
#ifndef RACETAPE_CACHE_PAGES_H
#define RACETAPE_CACHE_PAGES_H

#include "analyzer/base/digest.h"
#include "analyzer/cache/notebook.h"
#include "analyzer/sql/statements.h"

enum {
    PIECE_WORDS = 1 << 17, /* A long note goes on in the following rows, which have no key. */
    FILE_BITS = 20,
};

struct notebook {
    VECTOR(struct database) files; /* Only the first may be written. */
    struct digest_table places;    /* Of each note's first row: its number, and its file. */
    bool is_writable, is_damaged;
    double saved_at;
    uint64_t piece[PIECE_WORDS];
};

#endif
