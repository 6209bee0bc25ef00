/* Finds damage in a database of hazards. SQLite has no checksums, and reads a zeroed sector as rows
 * that are empty or missing, which could turn a run with hazards into a clean one.
 *
 * So the table `checksum` holds a hash of the whole file. It is valid until an SQLite client writes
 * to the file, which changes the counters in the file's header. A shard, or a file without a valid
 * checksum, is checked for its structure, and for text that has turned into zeros. */
#ifndef RACETAPE_SQL_DAMAGE_H
#define RACETAPE_SQL_DAMAGE_H

#include "analyzer/sql/statements.h"

/* The last write to a new database, outside any transaction. */
void add_checksum(struct database *database);

/* Also true if the database fails meanwhile. */
bool is_damaged(struct database *database);

#endif
