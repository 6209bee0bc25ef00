/* Prints the rows of any query on standard output. */
#ifndef RACETAPE_REPORTS_TABLES_H
#define RACETAPE_REPORTS_TABLES_H

#include "analyzer/database/statements.h"

void print_table(struct database *database, sqlite3_stmt *rows);
void print_csv(struct database *database, sqlite3_stmt *rows);
void print_json(struct database *database, sqlite3_stmt *rows);

#endif
