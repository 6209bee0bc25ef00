/* Where a run and its baseline part, by their digests. */
#ifndef RACETAPE_REPORT_PARTINGS_H
#define RACETAPE_REPORT_PARTINGS_H

#include "analyzer/sql/statements.h"

/* Adds what partings.sql defines. */
void find_partings(struct database *database);

/* Nothing unless one of the runs has digests. */
void print_partings(struct database *database);

#endif
