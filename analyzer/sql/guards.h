#ifndef RACETAPE_SQL_GUARDS_H
#define RACETAPE_SQL_GUARDS_H

/* Keeps SQLite from hiding why something failed. It comes before any other use of SQLite. */
void guard_sqlite(void);

#endif
