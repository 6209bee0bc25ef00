/* The JSON and SARIF reports. The queries in json/ compose the documents. */
#include "analyzer/report/formats.h"

#include "analyzer/base/source_paths.h"
#include "support/text.h"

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

static void print_document(struct database *database, sqlite3_stmt *row) {
    if (!next_row(database, row))
        return;
    print_json_text(stdout, column_text(row, "report"));
    putchar('\n');
}

/* Row by row, since SQLite would copy one large text several times. */
void print_json_report(struct database *database, const struct report_paths *paths) {
    (void)paths;
    execute_script(database, (const char *)json_stacks);
    sqlite3_stmt *row = query(database, (const char *)json_report, NO_VALUES);
    if (!next_row(database, row))
        return;
    char *head = not_null(strdup(column_text(row, "report")));
    *strrchr(head, '}') = '\0';
    print_json_text(stdout, head);
    free(head);
    fputs(",\"hazards\":[", stdout);
    row = query(database, (const char *)json_hazards, NO_VALUES);
    for (const char *separator = ""; next_row(database, row); separator = ",") {
        fputs(separator, stdout);
        print_json_text(stdout, column_text(row, "hazard"));
    }
    puts("]}");
}

void print_json_diff(struct database *database, const struct report_paths *paths) {
    (void)paths;
    execute_script(database, (const char *)json_stacks);
    print_document(database, query(database, (const char *)json_diff, NO_VALUES));
}

void print_sarif_report(struct database *database, const struct report_paths *paths) {
    char *root = absolute_path(paths->source_root);
    print_document(database, query(database, (const char *)sarif_report,
                                   VALUES(text(root), text(PACKAGE_VERSION))));
    free(root);
}
