/* A cubin's source lines, with the calls that were inlined. */
#ifndef RACETAPE_CUBIN_LINES_H
#define RACETAPE_CUBIN_LINES_H

#include "recorder/code/cubin/cubin.h"

struct source_place {
    const char *function; /* NULL if unknown. */
    const char *file;     /* NULL if unknown. */
    uint64_t file_size;   /* When it was compiled; 0 if unknown. */
    uint64_t line;
};

struct line_table;

/* NULL if the cubin has none. Open it once: this changes the image. */
struct line_table *lines_open(struct cubin *cubin);
void lines_close(struct line_table *table);

/* Stores an instruction's place and then those of the calls around it, and returns how many. */
size_t lines_lookup(const struct line_table *table, size_t section, uint64_t offset,
                    struct source_place *places, size_t capacity);

#endif
