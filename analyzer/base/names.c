#include "analyzer/base/names.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text_stream.h"
#include "support/demangle.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_READABLE_BYTES = 60,
};

char *demangle(const char *name) {
    return not_null(try_demangle(name, WITH_PARAMETERS));
}

char *plain_name(const char *name) {
    char *text = not_null(try_demangle(name, WITHOUT_PARAMETERS));
    char *out = text;
    unsigned depth = 0;
    for (const char *in = text; *in; in++) {
        if (*in == '<')
            depth++;
        else if (*in == '>' && depth > 0)
            depth--;
        else if (depth == 0 && *in == ':')
            out = text;
        else if (depth == 0)
            *out++ = *in;
    }
    *out = '\0';
    return text;
}

static size_t prefix_length(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
}

/* Of a word, an operator's name or an anonymous scope, whose brackets open no list. Otherwise 1. */
static size_t token_length(const char *at) {
    size_t length = prefix_length(at, "(anonymous namespace)") + prefix_length(at, "operator()");
    if (length)
        return length;
    while (isalnum((unsigned char)at[length]) || at[length] == '_')
        length++;
    if (length == prefix_length(at, "operator") && length)
        length += strspn(at + length, "<>=-");
    return length ? length : 1;
}

/* Of the list that opens here. Within parentheses, and after them, '<' may compare numbers. */
static size_t list_length(const char *list) {
    size_t angles = 0;
    size_t parentheses = 0;
    const char *at = list;
    bool follows_operand = false;
    do {
        parentheses += (size_t)(*at == '(' && token_length(at) == 1) - (*at == ')' && parentheses);
        if (!parentheses)
            angles += (size_t)(*at == '<' && !follows_operand) - (*at == '>');
        follows_operand = *at == ')' || (*at == '<' && follows_operand);
        at += token_length(at);
    } while (*at && (angles || parentheses));
    return (size_t)(at - list);
}

/* CUB and Thrust put their version and the build's architectures into an inline namespace. */
static bool is_version_scope(const char *at, size_t length) {
    bool has_prefix =
        prefix_length(at, "CUB_") || prefix_length(at, "THRUST_") || prefix_length(at, "_V_");
    return has_prefix && memmem(at, length, "_SM_", strlen("_SM_"));
}

/* Puts these texts in place of the lists of template arguments and of parameters. NULL keeps a
 * list as it is. */
static char *abridge(const char *name, const char *arguments, const char *parameters) {
    char *text = NULL;
    FILE *out = open_text(&text);
    for (const char *at = name + prefix_length(name, "void "); *at;) {
        size_t length = token_length(at);
        const char *replacement = NULL;
        if (length == 1 && (*at == '<' || *at == '(')) {
            length = list_length(at);
            replacement = *at == '<' ? arguments : parameters;
        } else if (at > name && at[-1] == ':' && at[length] == ':' &&
                   is_version_scope(at, length)) {
            length += strspn(at + length, ":");
            replacement = "";
        }
        if (replacement && (length > 2 || !*replacement))
            fputs(replacement, out);
        else
            fwrite(at, 1, length, out);
        at += length;
    }
    fclose(out);
    return text;
}

char *short_name(const char *name) {
    return strlen(name) <= MAX_READABLE_BYTES ? not_null(strdup(name))
                                              : abridge(name, "<...>", "(...)");
}

char *scoped_name(const char *name) {
    return abridge(name, "", "");
}

char *instance_name(const char *name) {
    return abridge(name, NULL, "");
}
