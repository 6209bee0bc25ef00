#include "analyzer/report/triage/triage.h"

#include "analyzer/report/triage/sql_functions.h"
#include "analyzer/sql/files.h"
#include "support/message.h"

#include <inttypes.h>

static const unsigned char tables[] = {
#include "analyzer/report/triage/tables.sql.inc"
};
static const unsigned char start[] = {
#include "analyzer/report/triage/start.sql.inc"
};
static const unsigned char matching[] = {
#include "analyzer/report/triage/matching.sql.inc"
};
static const unsigned char baseline[] = {
#include "analyzer/report/triage/baseline.sql.inc"
};
static const unsigned char tests[] = {
#include "analyzer/report/triage/tests.sql.inc"
};
static const unsigned char all_tests[] = {
#include "analyzer/report/triage/all_tests.sql.inc"
};
static const unsigned char one_test[] = {
#include "analyzer/report/triage/one_test.sql.inc"
};
static const unsigned char grouping[] = {
#include "analyzer/report/triage/grouping.sql.inc"
};
static const unsigned char digests[] = {
#include "analyzer/report/triage/digests.sql.inc"
};

static bool is_readable(const char *path) {
    struct database database;
    if (database_open(&database, path))
        execute(&database, "SELECT count(*) FROM hazards, summary", NO_VALUES);
    return database_close(&database);
}

bool triage_load(struct triage *triage, const struct options *options) {
    *triage = (struct triage){options->suppressions, options->baseline,
                              options->fail_on,      options->include_libraries,
                              options->show_infos,   options->allow_unchecked,
                              options->test};
    return (!options->suppressions ||
            read_suppressions(&triage->suppressions, options->suppressions)) &&
           (!options->baseline || is_readable(options->baseline));
}

void triage_release(struct triage *triage) {
    suppressions_release(&triage->suppressions);
}

void apply_suppressions(struct database *database, const struct suppressions *suppressions) {
    execute(database, "DELETE FROM suppressions", NO_VALUES);
    FOR_EACH (suppression, suppressions->list) {
        struct value values[1 + KEY_COUNT] = {number(suppression->line)};
        for (enum suppression_key key = 0; key < KEY_COUNT; key++)
            values[1 + key] = text(suppression->values[key]);
        execute(database,
                "INSERT INTO suppressions VALUES (?, lower(?), ?, ?, ?, ?, lower(?),"
                " lower(?), lower(?), ?, ?)",
                values, COUNT_OF(values));
    }
    execute_script(database, (const char *)matching);
}

static void choose_test(struct database *database, const char *test) {
    execute(database, "UPDATE settings SET only_test = ?", VALUES(text(test)));
    execute_script(database, (const char *)one_test);
}

static void add_tests(struct database *database, const char *path, const char *only_test) {
    if (execute(database, "SELECT 1 FROM main.sqlite_schema WHERE name = 'sections'", NO_VALUES))
        execute_script(database, (const char *)tests);
    if (!only_test)
        return;
    execute_script(database, (const char *)all_tests);
    choose_test(database, only_test);
    if (!execute(database, "SELECT count(*) FROM test_counts", NO_VALUES) && !database->failed) {
        message("%s has no test '%s'; the view tests lists those that used the GPU", path,
                only_test);
        database->failed = true;
    }
}

bool open_with_views(struct database *database, const char *path) {
    if (!database_open(database, path))
        return false;
    if (!execute(database, "SELECT 1 FROM sqlite_schema WHERE name = 'launch_digests'",
                 NO_VALUES)) {
        message("%s is from an older racetape; run 'racetape analyze' on its trace again", path);
        database->failed = true;
        return false;
    }
    add_functions(database);
    execute_script(database, (const char *)tables);
    return !database->failed;
}

bool open_with_triage(struct database *database, const char *path, const struct triage *triage) {
    if (!open_with_views(database, path))
        return false;
    execute_script(database, (const char *)start);
    execute(database, "INSERT INTO settings VALUES (?, ?, coalesce(?, 'warning'), ?, ?, ?, ?)",
            VALUES(text(triage->suppressions_path), text(triage->baseline_path),
                   text(triage->fail_on), number(triage->includes_libraries),
                   number(triage->shows_infos), number(triage->allows_unchecked),
                   text(triage->test)));
    if (triage->suppressions.list.count)
        apply_suppressions(database, &triage->suppressions);
    if (triage->baseline_path && attach_baseline(database, triage->baseline_path))
        execute_script(database, (const char *)baseline);
    add_tests(database, path, triage->test);
    execute_script(database, (const char *)grouping);
    return !database->failed;
}

void visit_failing_tests(struct database *database, test_visitor *visit, const void *context) {
    VECTOR(char *) names = {0};
    for (sqlite3_stmt *row =
             query(database, "SELECT test FROM failing_tests ORDER BY test", NO_VALUES);
         next_row(database, row);)
        PUSH(names) = not_null(strdup(column_text(row, "test")));
    execute_script(database, (const char *)all_tests);
    FOR_EACH (name, names) {
        choose_test(database, *name);
        execute_script(database, (const char *)grouping);
        visit(database, context);
        reset_statements(database);
        free(*name);
    }
    RELEASE(names);
}

void compare_digests(struct database *database) {
    execute_script(database, (const char *)digests);
}

void note_unused_suppressions(struct database *database) {
    for (sqlite3_stmt *row =
             query(database,
                   "SELECT suppressions_file, id FROM settings, suppressions"
                   " WHERE only_test IS NULL AND id NOT IN (SELECT suppression FROM matches"
                   " UNION ALL SELECT suppression FROM gap_matches) ORDER BY id",
                   NO_VALUES);
         next_row(database, row);)
        message("%s:%" PRId64 ": note: this suppression matches no hazard",
                column_text(row, "suppressions_file"), column_number(row, "id"));
}

bool has_failing_hazards(struct database *database) {
    return execute(database, "SELECT EXISTS (SELECT 1 FROM failing_hazards)", NO_VALUES);
}
