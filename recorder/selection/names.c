#include "recorder/selection/names.h"

#include "recorder/selection/wildcards.h"
#include "support/text.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

#define RESULT_TYPE "void " /* Of every kernel. Only templates show it. */

unsigned span_outside_brackets(const char *text, const char *stops) {
    unsigned depth = 0;
    unsigned length = 0;
    for (; text[length] && (depth || !strchr(stops, text[length])); length++)
        if (strchr("<([{", text[length]))
            depth++;
        else if (depth && strchr(">)]}", text[length]))
            depth--;
    return length;
}

void remove_blanks(char *text) {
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

static char *demangled_or_same(const char *name, int options) {
    char *demangled = cplus_demangle_v3(name, options | DMGL_ANSI);
    return demangled ? demangled : strdup(name);
}

bool spell_name(const char *mangled, struct spellings *spellings) {
    char *whole = demangled_or_same(mangled, DMGL_PARAMS);
    char *bare = demangled_or_same(mangled, 0);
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

void free_spellings(struct spellings *spellings) {
    for (size_t i = 0; i < SPELLINGS; i++)
        free(spellings->texts[i]);
}

bool is_spelled(const struct spellings *spellings, const char *pattern) {
    for (size_t i = 0; i < SPELLINGS; i++)
        for (const char *name = spellings->texts[i]; *name; name += strspn(name, ":")) {
            if (fits_wildcards(pattern, name))
                return true;
            name += span_outside_brackets(name, ":");
        }
    return false;
}
