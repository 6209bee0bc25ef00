#include "recorder/selection/patterns.h"

#include "recorder/selection/expressions.h"
#include "recorder/selection/wildcards.h"
#include "support/message.h"

#include <stdlib.h>
#include <string.h>

enum form {
    WILDCARDS,
    WHOLE_NAME,
    SUBSTRING,
    EXPRESSION,
};

struct kernel_pattern {
    struct kernel_pattern *next;
    enum form form;
    regex_t expression;
    char text[];
};

/* compute-sanitizer's, which all look at the mangled name. */
static const struct key {
    const char *prefix;
    enum form form;
} keys[] = {
    {"kernel_name=", WHOLE_NAME}, {"kne=", WHOLE_NAME},   {"kernel_substring=", SUBSTRING},
    {"kns=", SUBSTRING},          {"regex=", EXPRESSION},
};

static struct key key_of(const char *item) {
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strncasecmp(item, keys[i].prefix, strlen(keys[i].prefix)) == 0)
            return keys[i];
    return (struct key){"", WILDCARDS};
}

/* No kernel has such a name, so the pattern would silently match nothing. */
static bool is_meant_as_expression(const char *text) {
    const char *colon = text + span_outside_brackets(text, ":");
    return *text == '^' || text[span_outside_brackets(text, "|")] || (*colon && colon[1] != ':') ||
           strstr(text, ".*");
}

static bool is_sound(const char *option, struct key key, const char *value) {
    if (!*value)
        message("--%s: nothing follows '%s'", option, key.prefix);
    else if (key.form == WILDCARDS && value[span_outside_brackets(value, "=")])
        message("--%s: '%s' has an unknown key; the keys are kernel_name, kne, kernel_substring, "
                "kns and regex",
                option, value);
    else if (key.form == WILDCARDS && is_meant_as_expression(value))
        message("--%s: '%s' looks like a regular expression, which is written regex=EXPRESSION",
                option, value);
    else
        return true;
    return false;
}

static bool add_pattern(struct kernel_pattern **list, const char *option, enum form form,
                        const char *value) {
    struct kernel_pattern *pattern = calloc(1, sizeof *pattern + strlen(value) + 1);
    if (!pattern)
        message("--%s: out of memory", option);
    if (!pattern ||
        (form == EXPRESSION && !compile_expression(&pattern->expression, option, value))) {
        free(pattern);
        return false;
    }
    memcpy(pattern->text, value, strlen(value) + 1);
    remove_blanks(pattern->text);
    pattern->form = form;
    pattern->next = *list;
    *list = pattern;
    return true;
}

/* Commas separate items, except in brackets and in an expression, which takes the rest. */
static bool add_line(struct kernel_pattern **list, const char *option, char *line) {
    while (*(line += strspn(line, ", \t"))) {
        struct key key = key_of(line);
        char *value = line + strlen(key.prefix);
        line = value + span_outside_brackets(value, key.form == EXPRESSION ? "" : ",");
        if (*line)
            *line++ = '\0';
        value = trim_blanks(value);
        if (!is_sound(option, key, value) || !add_pattern(list, option, key.form, value))
            return false;
    }
    return true;
}

bool add_kernel_patterns(struct kernel_pattern **list, const char *option, const char *text) {
    const struct kernel_pattern *before = *list;
    char *copy = strdup(text);
    bool added = true;
    for (char *rest = copy, *line; added && (line = next_pattern_line(&rest));)
        added = add_line(list, option, line);
    free(copy);
    if (added && *list == before)
        message("--%s takes a pattern, not '%s'", option, text);
    return added && *list != before;
}

void free_kernel_patterns(struct kernel_pattern *list) {
    for (struct kernel_pattern *next; list; list = next) {
        next = list->next;
        if (list->form == EXPRESSION)
            regfree(&list->expression);
        free(list);
    }
}

static bool matches(const struct kernel_pattern *pattern, const char *mangled,
                    const struct spellings *spellings) {
    switch (pattern->form) {
    case WHOLE_NAME:
        return strcmp(mangled, pattern->text) == 0;
    case SUBSTRING:
        return strstr(mangled, pattern->text) != NULL;
    case EXPRESSION:
        return regexec(&pattern->expression, mangled, 0, NULL, 0) == 0;
    default:
        return fits_wildcards(pattern->text, mangled) || is_spelled(spellings, pattern->text);
    }
}

bool any_pattern_matches(const struct kernel_pattern *list, const char *mangled,
                         const struct spellings *spellings) {
    while (list && !matches(list, mangled, spellings))
        list = list->next;
    return list != NULL;
}
