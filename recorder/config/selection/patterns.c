#include "recorder/config/selection/patterns.h"

#include "support/demangle.h"
#include "support/message.h"
#include "support/text.h"

#include <ctype.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#define RESULT_TYPE "void " /* Of every kernel. Only templates show it. */

enum {
    SPELLINGS = 4,
    MOST_GROWTH = 6, /* Of a regular expression, when it is translated. */
};

/* A kernel's demangled name without blanks, and the same with less and less of it: no result type,
 * no parameters, no template arguments. */
struct spellings {
    char *texts[SPELLINGS];
};

/* The offset of the first of `stops` outside all brackets, or of the end. */
static unsigned span_outside_brackets(const char *text, const char *stops) {
    unsigned depth = 0;
    unsigned length = 0;
    for (; text[length] && (depth || !strchr(stops, text[length])); length++)
        if (strchr("<([{", text[length]))
            depth++;
        else if (depth && strchr(">)]}", text[length]))
            depth--;
    return length;
}

static void remove_blanks(char *text) {
    char *out = text;
    for (const char *in = text; *in; in++)
        if (!isspace((unsigned char)*in))
            *out++ = *in;
    *out = '\0';
}

static void remove_template_arguments(char *text) {
    char *out = text;
    for (const char *in = text; *in;)
        if (*in == '<')
            in += span_outside_brackets(in, ":");
        else
            *out++ = *in++;
    *out = '\0';
}

/* False if memory runs out. Either way the caller frees the texts. */
static bool spell_name(const char *mangled, struct spellings *spellings) {
    char *whole = try_demangle(mangled, WITH_PARAMETERS);
    char *bare = try_demangle(mangled, WITHOUT_PARAMETERS);
    *spellings = (struct spellings){{whole, NULL, bare, NULL}};
    if (!whole || !bare)
        return false;
    bool has_result = starts_with(whole, RESULT_TYPE);
    char *signature = spellings->texts[1] = strdup(whole + (has_result ? strlen(RESULT_TYPE) : 0));
    char *plain = spellings->texts[3] = strdup(bare);
    if (!signature || !plain)
        return false;
    remove_template_arguments(plain);
    for (size_t i = 0; i < SPELLINGS; i++)
        remove_blanks(spellings->texts[i]);
    return true;
}

/* The pattern has no blanks, and may leave out the leading namespaces. */
static bool is_spelled(const struct spellings *spellings, const char *pattern) {
    for (size_t i = 0; i < SPELLINGS; i++)
        for (const char *name = spellings->texts[i]; *name; name += strspn(name, ":")) {
            if (fits_wildcards(pattern, name))
                return true;
            name += span_outside_brackets(name, ":");
        }
    return false;
}

struct replacement {
    const char *from, *to;
};

/* regcomp would take these for plain letters, and silently match something else. */
static const struct replacement outside_brackets[] = {
    {"\\d", "[0-9]"}, {"\\D", "[^0-9]"}, {"(?:", "("}, {0}};
static const struct replacement within_brackets[] = {
    {"\\d", "0-9"}, {"\\w", "[:alnum:]_"}, {"\\s", "[:space:]"}, {"\\-", "[.-.]"}, {0}};

/* Copies the next piece of `in`, and returns its length. */
static size_t translate_piece(const char *in, char **out, bool *in_brackets) {
    for (const struct replacement *at = *in_brackets ? within_brackets : outside_brackets; at->from;
         at++)
        if (starts_with(in, at->from)) {
            *out = stpcpy(*out, at->to);
            return strlen(at->from);
        }
    const char *class_end = strncmp(in, "[:", 2) == 0 ? strstr(in, ":]") : NULL;
    size_t length = *in == '\\' && in[1] ? 2 : 1;
    if (*in_brackets && class_end)
        length = (size_t)(class_end + 2 - in);
    else if (*in == '[' || *in == ']')
        *in_brackets = *in == '[';
    *out = mempcpy(*out, in, length);
    return length;
}

/* Compiles an extended regular expression that may also have \d, \D, classes such as \w within
 * brackets, and (?:...), as those written for NVIDIA's tools do. False after a message. */
static bool compile_expression(regex_t *compiled, const char *option, const char *text) {
    char *posix = calloc(strlen(text) + 1, MOST_GROWTH);
    char *out = posix;
    bool in_brackets = false;
    for (const char *in = text; posix && *in;)
        in += translate_piece(in, &out, &in_brackets);
    int error = posix ? regcomp(compiled, posix, REG_EXTENDED | REG_NOSUB) : REG_ESPACE;
    free(posix);
    if (!error)
        return true;
    char cause[128];
    regerror(error, compiled, cause, sizeof cause);
    message("--%s: bad regular expression '%s': %s", option, text,
            error == REG_BADRPT && strstr(text, "(?") ? "of the (? groups, only (?: is supported"
                                                      : cause);
    return false;
}

enum form {
    WILDCARDS,
    WHOLE_NAME,
    SUBSTRING,
    EXPRESSION,
};

struct kernel_pattern {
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

static bool is_valid(const char *option, struct key key, const char *value) {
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

static bool add_pattern(struct kernel_patterns *patterns, const char *option, enum form form,
                        const char *value) {
    struct kernel_pattern *pattern = calloc(1, sizeof *pattern + strlen(value) + 1);
    bool has_memory = pattern && TRY_RESERVE(patterns->list, patterns->list.count + 1);
    if (!has_memory)
        message("--%s: out of memory", option);
    if (!has_memory ||
        (form == EXPRESSION && !compile_expression(&pattern->expression, option, value))) {
        free(pattern);
        return false;
    }
    memcpy(pattern->text, value, strlen(value) + 1);
    remove_blanks(pattern->text);
    pattern->form = form;
    patterns->list.items[patterns->list.count++] = pattern;
    return true;
}

/* Commas separate items, except in brackets and in an expression, which takes the rest. */
static bool add_line(struct kernel_patterns *patterns, const char *option, char *line) {
    while (*(line += strspn(line, ", \t"))) {
        struct key key = key_of(line);
        char *value = line + strlen(key.prefix);
        line = value + span_outside_brackets(value, key.form == EXPRESSION ? "" : ",");
        if (*line)
            *line++ = '\0';
        value = trim_blanks(value);
        if (!is_valid(option, key, value) || !add_pattern(patterns, option, key.form, value))
            return false;
    }
    return true;
}

bool add_kernel_patterns(struct kernel_patterns *patterns, const char *option, const char *text) {
    size_t before = patterns->list.count;
    char *copy = strdup(text);
    bool added = true;
    for (char *rest = copy, *line; added && (line = next_pattern_line(&rest));)
        added = add_line(patterns, option, line);
    free(copy);
    if (added && patterns->list.count == before)
        message("--%s takes a pattern, not '%s'", option, text);
    return added && patterns->list.count > before;
}

void free_kernel_patterns(struct kernel_patterns *patterns) {
    FOR_EACH (pattern, patterns->list) {
        if ((*pattern)->form == EXPRESSION)
            regfree(&(*pattern)->expression);
        free(*pattern);
    }
    RELEASE(patterns->list);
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

static bool any_matches(const struct kernel_patterns *patterns, const char *mangled,
                        const struct spellings *spellings) {
    FOR_EACH (pattern, patterns->list)
        if (matches(*pattern, mangled, spellings))
            return true;
    return false;
}

bool passes_patterns(const struct kernel_patterns *included, const struct kernel_patterns *excluded,
                     const char *mangled) {
    struct spellings spellings;
    bool passes = !spell_name(mangled, &spellings) ||
                  ((!included->list.count || any_matches(included, mangled, &spellings)) &&
                   !any_matches(excluded, mangled, &spellings));
    for (size_t i = 0; i < SPELLINGS; i++)
        free(spellings.texts[i]);
    return passes;
}
