/* The HTML report is one self-contained page, from the files in html/: its template, its styles,
 * its scripts and two blocks of JSON: the report, and a pool with one value on each line. The
 * report names those by their line, so that what repeats is there once, and the browser parses only
 * what it shows. */
#include "analyzer/report/formats.h"

#include <stdio.h>
#include <xxhash.h>

static const unsigned char page[] = {
#include "analyzer/report/html/page.html.inc"
};
static const unsigned char data_query[] = {
#include "analyzer/report/html/data.sql.inc"
};

static const unsigned char *const styles[] = {
    (const unsigned char[]){
#include "analyzer/report/html/page.css.inc"
    },
    (const unsigned char[]){
#include "analyzer/report/html/list.css.inc"
    },
    (const unsigned char[]){
#include "analyzer/report/html/details.css.inc"
    },
    NULL,
};

static const unsigned char *const scripts[] = {
    (const unsigned char[]){
#include "analyzer/report/html/data.js.inc"
    },
    (const unsigned char[]){
#include "analyzer/report/html/text.js.inc"
    },
    (const unsigned char[]){
#include "analyzer/report/html/source.js.inc"
    },
    (const unsigned char[]){
#include "analyzer/report/html/timeline.js.inc"
    },
    (const unsigned char[]){
#include "analyzer/report/html/addresses.js.inc"
    },
    (const unsigned char[]){
#include "analyzer/report/html/details.js.inc"
    },
    (const unsigned char[]){
#include "analyzer/report/html/list.js.inc"
    },
    (const unsigned char[]){
#include "analyzer/report/html/coverage.js.inc"
    },
    (const unsigned char[]){
#include "analyzer/report/html/main.js.inc"
    },
    NULL,
};

struct pool {
    VECTOR(char *) values;
    struct map lines; /* From a value's hash to its line, counted from 1. */
};

static void add_to_pool(sqlite3_context *call, int count, sqlite3_value **arguments) {
    (void)count;
    struct pool *pool = sqlite3_user_data(call);
    const char *json = (const char *)sqlite3_value_text(arguments[0]);
    if (!json)
        return;
    uint64_t hash = XXH3_64bits(json, strlen(json));
    if (!map_get(&pool->lines, hash)) {
        PUSH(pool->values) = not_null(strdup(json));
        map_put(&pool->lines, hash, (uint32_t)pool->values.count);
    }
    sqlite3_result_int64(call, map_get(&pool->lines, hash));
}

/* Only a '<' can end a script element, or keep it from ending. JSON has one only in a string. */
static void print_json_line(const char *json) {
    for (const char *end; *(end = strchrnul(json, '<')); json = end + 1)
        printf("%.*s\\u003c", (int)(end - json), json);
    puts(json);
}

static void print_files(const unsigned char *const *files) {
    for (; *files; files++)
        puts((const char *)*files);
}

static void print_page(const char *report, const struct pool *pool) {
    const char *start = (const char *)page;
    const char *head_end = strstr(start, "</head>");
    const char *body_end = strstr(start, "</body>");
    printf("%.*s<style>\n", (int)(head_end - start), start);
    print_files(styles);
    printf("</style>\n%.*s", (int)(body_end - head_end), head_end);
    puts("<script id=\"report\" type=\"application/json\">");
    print_json_line(report);
    puts("</script>\n<script id=\"pool\" type=\"application/jsonl\">");
    FOR_EACH (value, pool->values)
        print_json_line(*value);
    puts("</script>\n<script type=\"module\">");
    print_files(scripts);
    printf("</script>\n%s", body_end);
}

void print_html_report(struct database *database, const struct report_paths *paths) {
    (void)paths;
    struct pool pool = {0};
    database_check(database, sqlite3_create_function(database->handle, "pooled", 1, SQLITE_UTF8,
                                                     &pool, add_to_pool, NULL, NULL));
    sqlite3_stmt *row = query(database, (const char *)data_query, NO_VALUES);
    if (next_row(database, row))
        print_page(column_text(row, "report"), &pool);
    FOR_EACH (value, pool.values)
        free(*value);
    RELEASE(pool.values);
    map_release(&pool.lines);
}
