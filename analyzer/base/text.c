#include "analyzer/base/text.h"

#include "analyzer/base/memory.h"

#include <iconv.h>
#include <libiberty/demangle.h>
#include <stdbool.h>
#include <string.h>

char *valid_text(const char *bytes) {
    size_t left = strlen(bytes);
    size_t room = left;
    char *text = not_null(calloc(room + 1, 1));
    char *out = text;
    char *in = (char *)bytes;
    iconv_t converter = iconv_open("UTF-8//IGNORE", "UTF-8");
    iconv(converter, &in, &left, &out, &room);
    iconv_close(converter);
    return text;
}

static char *demangle_with(const char *name, int options) {
    char *demangled = cplus_demangle_v3(name, options | DMGL_ANSI);
    return demangled ? demangled : not_null(strdup(name));
}

char *demangle(const char *name) {
    return demangle_with(name, DMGL_PARAMS);
}

char *plain_name(const char *name) {
    char *text = demangle_with(name, 0);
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

size_t print_text(FILE *out, const char *text) {
    size_t width = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        bool is_c1_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
        at += is_c1_control;
        bool escaped = is_c1_control || (*at < ' ' && *at != '\t') || *at == 0x7f;
        width += escaped ? strlen("\\xNN") : (*at & 0xc0) != 0x80;
        if (out && escaped)
            fprintf(out, "\\x%02x", *at);
        else if (out)
            fputc(*at == '\t' ? ' ' : *at, out);
    }
    return width;
}
