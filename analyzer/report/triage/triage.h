/* Triage decides which hazards and unchecked kernels count: those that are not inside a library,
 * that no suppression matches, and that a baseline (the database of an earlier run) does not have.
 * The results are temporary tables, which tables.sql
 * describes, so the database itself stays as it is. */
#ifndef RACETAPE_TRIAGE_TRIAGE_H
#define RACETAPE_TRIAGE_TRIAGE_H

#include "analyzer/report/triage/suppressions.h"
#include "analyzer/sql/statements.h"
#include "support/options.h"

struct triage {
    const char *suppressions_path, *baseline_path; /* Either may be NULL. */
    const char *fail_on; /* The least severity that fails, or "never". NULL is "warning". */
    bool includes_libraries, shows_infos, allows_unchecked;
    const char *test; /* The only one that counts, or NULL. */
    struct suppressions suppressions;
};

/* Reads and checks the files. False after a message; release it in any case. */
bool triage_load(struct triage *triage, const struct options *options);
void triage_release(struct triage *triage);

/* These open a database as database_open does, and add the tables. The first leaves them empty, and
 * is for the views that need no triage. */
bool open_with_views(struct database *database, const char *path);
bool open_with_triage(struct database *database, const char *path, const struct triage *triage);

/* Puts these in the place of the earlier ones. */
void apply_suppressions(struct database *database, const struct suppressions *suppressions);

/* In the order of their names, each with the triage that `test` would give it. That of the whole
 * run is gone afterwards. */
typedef void test_visitor(struct database *database, const void *context);
void visit_failing_tests(struct database *database, test_visitor *visit, const void *context);

/* Adds the tables of digests.sql to a database that has a baseline attached. */
void compare_digests(struct database *database);

void note_unused_suppressions(struct database *database);

bool has_failing_hazards(struct database *database);

#endif
