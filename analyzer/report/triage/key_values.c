#include "analyzer/report/triage/key_values.h"

#include "analyzer/base/memory.h"

#include <ctype.h>
#include <string.h>

static const char *past_blanks(const char *at) {
    return at + strspn(at, " \t");
}

static const char *before_blanks(const char *start, const char *end) {
    while (end > start && isblank((unsigned char)end[-1]))
        end--;
    return end;
}

/* A quote within it is doubled. Returns its end, or NULL if it has none. */
static const char *take_quoted(const char *start, char **value) {
    char *out = *value = not_null(calloc(strlen(start), 1));
    for (const char *at = start + 1; *at; *out++ = *at++)
        if (*at == *start && *++at != *start)
            return at;
    return NULL;
}

/* In "bug #12" there is none. */
static bool starts_comment(const char *at) {
    return *at == '#' && isblank((unsigned char)at[-1]) &&
           (!at[1] || isblank((unsigned char)at[1]));
}

/* It ends before the next key. Any other '=' may be a key that was meant to narrow the line, and
 * gives NULL. */
static const char *take_bare(const char *start, char **value) {
    const char *end = start;
    while (*end && *end != '=' && !starts_comment(end))
        end++;
    if (*end == '=') {
        end = before_blanks(start, end);
        while (end > start && isalpha((unsigned char)end[-1]))
            end--;
        if (!isblank((unsigned char)end[-1]) || !isalpha((unsigned char)*end))
            return NULL;
    }
    *value = not_null(strndup(start, (size_t)(before_blanks(start, end) - start)));
    return end;
}

bool next_key_value(const char **rest, struct key_value *pair) {
    *pair = (struct key_value){0};
    const char *at = past_blanks(*rest);
    if (!*at || *at == '#')
        return false;
    size_t length = strcspn(at, "= \t");
    const char *sign = past_blanks(at + length);
    if (*sign != '=' || !length) {
        pair->fault = format_text("expected KEY=VALUE at '%.40s'", at);
        return true;
    }
    pair->key = not_null(strndup(at, length));
    at = past_blanks(sign + 1);
    bool is_quoted = *at == '"' || *at == '\'';
    *rest = is_quoted ? take_quoted(at, &pair->value) : take_bare(at, &pair->value);
    if (!*rest)
        pair->fault =
            format_text("the value of '%s' %s", pair->key,
                        is_quoted ? "lacks its closing quote"
                                  : "has a '='; put it in quotes, or a space before a key");
    return true;
}
