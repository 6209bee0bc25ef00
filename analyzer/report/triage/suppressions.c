#include "analyzer/report/triage/suppressions.h"

#include "analyzer/base/text.h"
#include "analyzer/report/triage/key_values.h"
#include "support/message.h"
#include "support/text.h"

#include <errno.h>
#include <string.h>

enum {
    FINGERPRINT_DIGITS = 16,
    MAX_LINE_DIGITS = 9,
};

static const char *const key_names[KEY_COUNT] = {"fingerprint", "kernel", "file",  "line",
                                                 "library",     "class",  "reason"};

static bool is_line_number(const char *value) {
    return !value[strspn(value, "0123456789")] && strlen(value) <= MAX_LINE_DIGITS &&
           strtol(value, NULL, 10) > 0;
}

static bool is_class(const char *value) {
    static const char *const classes[] = {"race", "barrier", "uninit", "bounds", "api"};
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (strcasecmp(value, classes[i]) == 0)
            return true;
    return false;
}

/* What the key takes, if this is not it. */
static const char *wanted_instead(enum suppression_key key, const char *value) {
    if (key == KEY_FINGERPRINT &&
        (strlen(value) != FINGERPRINT_DIGITS || value[strspn(value, "0123456789abcdefABCDEF")]))
        return "16 hexadecimal digits";
    if (key == KEY_LINE && !is_line_number(value))
        return "a number from 1";
    if (key == KEY_CLASS && !is_class(value))
        return "race, barrier, uninit, bounds or api";
    return NULL;
}

/* This and the next ones return a fault, or NULL. */
static char *set_value(struct suppression *suppression, const char *name, const char *value) {
    enum suppression_key key = 0;
    while (key < KEY_COUNT && strcasecmp(name, key_names[key]) != 0)
        key++;
    if (key == KEY_COUNT)
        return format_text("'%s' is no key; those are fingerprint, kernel, file, line, library, "
                           "class and reason, and a value with '=' needs quotes",
                           name);
    if (suppression->values[key])
        return format_text("'%s' is given twice; each suppression takes a line of its own", name);
    if (!value[strspn(value, " \t")])
        return format_text("'%s' has no value", name);
    if (wanted_instead(key, value))
        return format_text("'%s' takes %s, not '%s'", name, wanted_instead(key, value), value);
    suppression->values[key] = not_null(strdup(value));
    return NULL;
}

static char *complete(struct suppression *suppression) {
    char *const *values = suppression->values;
    bool has_condition = false;
    for (enum suppression_key key = 0; key < KEY_REASON; key++)
        has_condition |= values[key] != NULL;
    if (!has_condition)
        return format_text("a reason alone; what it suppresses must stand on the same line");
    if (!values[KEY_REASON])
        return format_text("no reason; add reason=WHY to this line");
    if (values[KEY_LINE] && !values[KEY_FILE])
        return format_text("'line' needs 'file'");
    char *colon = values[KEY_FILE] ? strrchr(values[KEY_FILE], ':') : NULL;
    if (!colon || !is_line_number(colon + 1))
        return NULL;
    *colon = '\0';
    return set_value(suppression, "line", colon + 1);
}

static char *parse_line(struct suppressions *suppressions, size_t number, const char *line) {
    struct suppression *suppression = NULL;
    char *fault = NULL;
    for (struct key_value pair; !fault && next_key_value(&line, &pair);) {
        if (!suppression)
            *(suppression = &PUSH(suppressions->list)) = (struct suppression){number};
        fault = pair.fault ? pair.fault : set_value(suppression, pair.key, pair.value);
        free(pair.key);
        free(pair.value);
    }
    return fault || !suppression ? fault : complete(suppression);
}

static char *parse_bytes(struct suppressions *suppressions, size_t number, const char *bytes,
                         size_t size) {
    char *raw = not_null(strndup(bytes, size));
    char *line = valid_text(raw);
    char *fault = strlen(line) == size
                      ? parse_line(suppressions, number, line + byte_order_mark_length(line))
                      : format_text("this is not UTF-8 text; save the file as UTF-8");
    free(line);
    free(raw);
    return fault;
}

bool parse_suppressions(struct suppressions *suppressions, const char *bytes, size_t size) {
    for (size_t start = 0, number = 1; start < size && !suppressions->fault; number++) {
        size_t end = start;
        while (end < size && bytes[end] != '\n' && bytes[end] != '\r')
            end++;
        suppressions->fault = parse_bytes(suppressions, number, bytes + start, end - start);
        suppressions->bad_line = suppressions->fault ? number : 0;
        start = end + 1 + (end + 1 < size && bytes[end] == '\r' && bytes[end + 1] == '\n');
    }
    return !suppressions->fault;
}

bool read_suppressions(struct suppressions *suppressions, const char *path) {
    FILE *file = fopen(path, "r");
    char *bytes = NULL;
    size_t room = 0;
    /* A zero byte ends it early, and makes its line a bad one. */
    ssize_t size = file ? getdelim(&bytes, &room, '\0', file) : -1;
    bool is_read = file && !ferror(file) && (size >= 0 || feof(file));
    if (!is_read)
        message("cannot read %s: %s", path, strerror(errno));
    else if (size > 0 && !parse_suppressions(suppressions, bytes, (size_t)size))
        message_as_text(
            format_text("%s:%zu: %s", path, suppressions->bad_line, suppressions->fault));
    free(bytes);
    if (file)
        fclose(file);
    return is_read && !suppressions->fault;
}

void suppressions_release(struct suppressions *suppressions) {
    FOR_EACH (suppression, suppressions->list)
        for (enum suppression_key key = 0; key < KEY_COUNT; key++)
            free(suppression->values[key]);
    RELEASE(suppressions->list);
    free(suppressions->fault);
    *suppressions = (struct suppressions){0};
}
