/* Pieces of the text reports. They print to standard output. */
#ifndef RACETAPE_REPORTS_PRINTING_H
#define RACETAPE_REPORTS_PRINTING_H

#include "analyzer/database/statements.h"

void print_column(sqlite3_stmt *row, const char *name);

/* A function's name, cut where templates make it too long to read. */
void print_name(const char *name);

/* "1 error", "2 errors". */
void print_count(int64_t count, const char *one, const char *many);

/* From the columns file, line, function and offset, with `suffix` after each name. */
void print_place(sqlite3_stmt *row, const char *suffix);

/* "race in shared memory (RAW)" and the like, from a row of the view hazards. */
void print_title(sqlite3_stmt *hazard);

/* What keeps a run from being called clean. */
void print_coverage(struct database *database);

#endif
