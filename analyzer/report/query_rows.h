/* Prints the rows of any query on standard output. */
#ifndef RACETAPE_REPORT_QUERY_ROWS_H
#define RACETAPE_REPORT_QUERY_ROWS_H

#include "analyzer/sql/statements.h"

void print_table(struct database *database, sqlite3_stmt *rows);
void print_csv(struct database *database, sqlite3_stmt *rows);
void print_json(struct database *database, sqlite3_stmt *rows);

#endif
