#include "recorder/selection/expressions.h"

#include "support/message.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_GROWTH = 6
}; /* Of the text, by the replacements. */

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

bool compile_expression(regex_t *compiled, const char *option, const char *text) {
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
