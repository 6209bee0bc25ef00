/* Pieces of the text reports, most of them taken from the columns of a query's current row. They
 * print to standard output, with all text from the database escaped as print_text does. */
#ifndef RACETAPE_REPORT_PRINTING_H
#define RACETAPE_REPORT_PRINTING_H

#include "analyzer/sql/statements.h"
#include "support/text.h"

/* The format of the label that opens an indented line. */
#define LABEL "  %-10s "

enum {
    MAX_NAME_BYTES = 140,
};

void print_column(sqlite3_stmt *row, const char *name);

/* A function's name, shortened if it is too long to read. */
void print_name(const char *full_name);

/* "1 error", "2 errors". */
void print_count(int64_t count, const char *one, const char *many);

/* From the columns file, line, function and code_offset, with `suffix` after each name. */
void print_place(sqlite3_stmt *row, const char *suffix);

/* From a row of the view worded_sides. One without a place, such as an exit, shows its work. */
void print_place_of_side(sqlite3_stmt *side);

/* " in stream 2", likewise, or nothing. */
void print_stream(sqlite3_stmt *side);

/* From the column known_as, if it has any: the end of a line that says so. */
void print_known(sqlite3_stmt *hazard);

/* "race in shared memory (RAW)" and the like, from a row of the view hazards. */
void print_title(sqlite3_stmt *hazard);

/* Likewise, with its severity and both places. */
void print_in_brief(sqlite3_stmt *hazard);

/* Leaves out system frames, and the first `skip` others. Folds those of libraries. */
void print_stack(struct database *database, const char *label, int64_t id, int skip);

/* From the columns launch, kernel and launch_stack. */
void print_launch(struct database *database, sqlite3_stmt *row);

/* From a row of the view witnesses, if its values were compared. */
void print_stored_values(sqlite3_stmt *witness);

/* From the column source, if it has any. */
void print_source(sqlite3_stmt *row);

#endif
