/* Writes each frame, and the source around it, when a row first refers to it. */
#ifndef RACETAPE_DATABASE_FRAME_ROWS_H
#define RACETAPE_DATABASE_FRAME_ROWS_H

#include "analyzer/model/excerpts.h"
#include "analyzer/model/locations.h"
#include "analyzer/sql/statements.h"

struct frame_rows {
    struct database *database;
    const struct locations *locations;
    const struct excerpts *excerpts;
    bool *written; /* A flag for each frame. */
};

/* The id to store: NULL for frame 0. */
struct value frame_row(const struct frame_rows *rows, uint32_t frame);

#endif
