#include "analyzer/report/triage/sql_functions.h"

#include "analyzer/base/names.h"
#include "analyzer/base/source_paths.h"
#include "support/message.h"
#include "support/secrets.h"

#include <stdio.h>
#include <string.h>

char *hazard_title(const char *class_name, const char *kind, const char *space) {
    if (strcmp(class_name, "race") == 0)
        return format_text("race in %s memory (%s)", space, kind);
    if (strcmp(class_name, "barrier") == 0)
        return format_text("%s", strcmp(kind, "mask") == 0
                                     ? "wrong mask of a __syncwarp, shuffle or vote"
                                     : "divergent barrier");
    if (strcmp(class_name, "uninit") == 0)
        return format_text("read of %s memory that nothing wrote", space);
    if (strcmp(class_name, "bounds") == 0)
        return format_text("%s out of bounds in %s memory", kind, space);
    if (strcmp(class_name, "leak") == 0)
        return format_text("memory that is never freed");
    return format_text("failed API call (%s)", kind);
}

static char *file_name(const char *path) {
    return not_null(strdup(basename(path)));
}

static char *copy_lasting_path(const char *path) {
    return not_null(strdup(lasting_path(path)));
}

/* For GLOB, with the star as the only wildcard. */
static char *glob_of(const char *pattern) {
    char *glob = not_null(calloc(strlen(pattern) * strlen("[?]") + 1, 1));
    for (char *out = glob; *pattern; pattern++)
        out += sprintf(out, strchr("[?", *pattern) ? "[%c]" : "%c", *pattern);
    return glob;
}

/* As a value in a file of suppressions. */
static char *quoted(const char *value) {
    char *text = not_null(sqlite3_mprintf("\"%w\"", value));
    char *copy = not_null(strdup(text));
    sqlite3_free(text);
    return copy;
}

/* In a SARIF message, {0} would be a placeholder and [a](b) a link. */
static char *sarif_text(const char *text) {
    char *escaped = not_null(calloc(strlen(text) * 2 + 1, 1));
    for (char *out = escaped; *text; text++) {
        *out++ = *text;
        if (*text == '{' || *text == '}')
            *out++ = *text;
        else if (*text == ']' && text[1] == '(')
            *out++ = ' ';
    }
    return escaped;
}

static char *without_secrets(const char *command) {
    char *copy = not_null(strdup(command));
    hide_secrets(copy);
    return copy;
}

static char *signal_name(const char *number) {
    return not_null(strdup(strsignal((int)strtol(number, NULL, 10))));
}

/* Each takes texts, and gives NULL if one of them is. */
static const struct function {
    const char *name;
    char *(*of_one)(const char *);
    char *(*of_two)(const char *, const char *);
    char *(*of_three)(const char *, const char *, const char *);
} functions[] = {
    {"clean_path", clean_path},
    {"file_name", file_name},
    {"glob_of", glob_of},
    {"hazard_title", .of_three = hazard_title},
    {"instance_name", instance_name},
    {"lasting_path", copy_lasting_path},
    {"path_as_uri", path_as_uri},
    {"path_within", .of_two = path_within},
    {"quoted", quoted},
    {"sarif_text", sarif_text},
    {"scoped_name", scoped_name},
    {"short_name", short_name},
    {"signal_name", signal_name},
    {"without_secrets", without_secrets},
};

static void call(sqlite3_context *context, int count, sqlite3_value **values) {
    const struct function *function = sqlite3_user_data(context);
    const char *texts[3] = {0};
    for (int i = 0; i < count; i++) {
        texts[i] = (const char *)sqlite3_value_text(values[i]);
        if (!texts[i])
            return;
    }
    char *result = function->of_one   ? function->of_one(texts[0])
                   : function->of_two ? function->of_two(texts[0], texts[1])
                                      : function->of_three(texts[0], texts[1], texts[2]);
    sqlite3_result_text(context, result, -1, free);
}

void add_functions(struct database *database) {
    for (const struct function *at = functions; at < functions + COUNT_OF(functions); at++)
        database_check(database, sqlite3_create_function(database->handle, at->name,
                                                         at->of_one   ? 1
                                                         : at->of_two ? 2
                                                                      : 3,
                                                         SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                                         (void *)at, call, NULL, NULL));
}
