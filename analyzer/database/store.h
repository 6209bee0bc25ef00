#ifndef RACETAPE_DATABASE_STORE_H
#define RACETAPE_DATABASE_STORE_H

#include "analyzer/database/output.h"
#include "analyzer/model/results.h"

/* False after a message. */
bool store_results(const struct results *results, struct output *output);

#endif
