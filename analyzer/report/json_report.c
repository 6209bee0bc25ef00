/* The JSON and SARIF reports. The queries in json/ compose the documents. */
#include "analyzer/report/formats.h"

#include "analyzer/base/source_paths.h"
#include "support/text.h"

#include <assert.h>

static const unsigned char json_report[] = {
#include "analyzer/report/json/report.sql.inc"
};
static const unsigned char json_hazards[] = {
#include "analyzer/report/json/hazards.sql.inc"
};
static const unsigned char json_stacks[] = {
#include "analyzer/report/json/stacks.sql.inc"
};
static const unsigned char json_diff[] = {
#include "analyzer/report/json/diff.sql.inc"
};
static const unsigned char sarif_report[] = {
#include "analyzer/report/json/sarif.sql.inc"
};
static const unsigned char diff_hazards[] = {
#include "analyzer/report/json/diff_hazards.sql.inc"
};
static const unsigned char sarif_results[] = {
#include "analyzer/report/json/sarif_results.sql.inc"
};

/* The items take the place of the document's mark, which no string can hold. They come row by row,
 * since SQLite would copy one large text several times. */
static void print_document(struct database *database, sqlite3_stmt *document, sqlite3_stmt *items) {
    static const char mark[] = "{\"rows\":null}";
    if (!next_row(database, document))
        return;
    char *head = not_null(strdup(column_text(document, "report")));
    char *place = strstr(head, mark);
    assert(place);
    *place = '\0';
    print_json_text(stdout, head);
    for (const char *separator = ""; next_row(database, items); separator = ",") {
        fputs(separator, stdout);
        print_json_text(stdout, column_text(items, "item"));
    }
    print_json_text(stdout, place + strlen(mark));
    putchar('\n');
    free(head);
}

void print_json_report(struct database *database, const struct report_paths *paths) {
    (void)paths;
    execute_script(database, (const char *)json_stacks);
    print_document(database, query(database, (const char *)json_report, NO_VALUES),
                   query(database, (const char *)json_hazards, NO_VALUES));
}

void print_json_diff(struct database *database, const struct report_paths *paths) {
    (void)paths;
    execute_script(database, (const char *)json_stacks);
    print_document(database, query(database, (const char *)json_diff, NO_VALUES),
                   query(database, (const char *)diff_hazards, NO_VALUES));
}

void print_sarif_report(struct database *database, const struct report_paths *paths) {
    char *root = absolute_path(paths->source_root);
    print_document(
        database,
        query(database, (const char *)sarif_report, VALUES(text(root), text(PACKAGE_VERSION))),
        query(database, (const char *)sarif_results, VALUES(text(root))));
    free(root);
}
