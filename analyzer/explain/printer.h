#ifndef RACETAPE_EXPLAIN_PRINTER_H
#define RACETAPE_EXPLAIN_PRINTER_H

#include "analyzer/database/statements.h"

/* Of the hazard with this id, to standard output. */
void print_explanation(struct database *database, int64_t id);

#endif
