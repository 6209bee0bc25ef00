#ifndef RACETAPE_DATABASE_STORE_H
#define RACETAPE_DATABASE_STORE_H

#include "analyzer/model/results.h"

/* Whether a database may be made at `path`; if not, it says why. */
bool may_store(const char *path, bool force);

/* The file appears only when it is complete. False after a message. */
bool store_results(const struct results *results, const char *path);

/* Renames a finished file once it is on the disk. False after a message. */
bool put_in_place(const char *draft, const char *path);

#endif
