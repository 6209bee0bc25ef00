/* Prints the rows of any query on standard output. */
#ifndef RACETAPE_REPORT_QUERY_ROWS_H
#define RACETAPE_REPORT_QUERY_ROWS_H

#include "analyzer/sql/statements.h"

/* The values of --format, as `struct syntax` wants them. */
const char *row_format_name(unsigned index);

/* `format` is an index of those. */
void print_rows(struct database *database, sqlite3_stmt *rows, unsigned format);

#endif
