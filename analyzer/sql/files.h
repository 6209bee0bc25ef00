/* Opens racetape's SQLite files. False after a message; close the database in any case. */
#ifndef RACETAPE_SQL_FILES_H
#define RACETAPE_SQL_FILES_H

#include "analyzer/sql/statements.h"

/* SQLite would take a name that starts with "file:" for a URI. */
char *literal_name(const char *path);

/* A database of hazards, for reading only. One that is damaged is refused. */
bool database_open(struct database *database, const char *path);

/* Adds another, which database_open accepts, as the schema "baseline". */
bool attach_baseline(struct database *database, const char *path);

/* A shard, or the cache of an analysis. For writing, it is created if need be, and locked. */
bool database_open_cache(struct database *database, const char *path, bool for_writing);

/* Keeps SQLite from hiding why something failed. It comes before any other use of SQLite. */
void guard_sqlite(void);

#endif
