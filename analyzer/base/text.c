#include "analyzer/base/text.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/trouble.h"

#include <iconv.h>
#include <libiberty/demangle.h>
#include <stdbool.h>
#include <string.h>

enum {
    LAST_CHARACTER = 0x10ffff,
};

struct text_stream {
    char **text;
    size_t size, capacity;
};

static ssize_t add_to_text(void *cookie, const char *bytes, size_t size) {
    struct text_stream *stream = cookie;
    if (stream->size + size >= stream->capacity) {
        stream->capacity = 2 * stream->size + size + 1;
        *stream->text = not_null(realloc(*stream->text, stream->capacity));
    }
    *(char *)mempcpy(*stream->text + stream->size, bytes, size) = '\0';
    stream->size += size;
    return (ssize_t)size;
}

static int close_text(void *cookie) {
    free(cookie);
    return 0;
}

/* open_memstream would drop what it has no memory for, and report no error. */
FILE *open_text(char **text) {
    struct text_stream *stream = not_null(malloc(sizeof *stream));
    *text = not_null(calloc(1, 1));
    *stream = (struct text_stream){text, 0, 1};
    return not_null(fopencookie(
        stream, "w", (cookie_io_functions_t){.write = add_to_text, .close = close_text}));
}

static void convert(const char *to, const char *from, const void *in, size_t left, void *out,
                    size_t room) {
    iconv_t converter = iconv_open(to, from);
    if ((intptr_t)converter == -1)
        end_without_memory();
    iconv(converter, &(char *){(char *)in}, &left, &(char *){out}, &room);
    iconv_close(converter);
}

/* glibc's UTF-8 goes beyond Unicode's last character, and its UTF-16 is a module that small
 * systems lack. */
char *valid_text(const char *bytes) {
    size_t size = strlen(bytes);
    wchar_t *wide = not_null(calloc(size + 1, sizeof *wide));
    char *text = not_null(calloc(size + 1, 1));
    convert("WCHAR_T//IGNORE", "UTF-8", bytes, size, wide, size * sizeof *wide);
    size_t count = 0;
    for (const wchar_t *at = wide; *at; at++)
        if (*at <= LAST_CHARACTER)
            wide[count++] = *at;
    convert("UTF-8", "WCHAR_T", wide, count * sizeof *wide, text, size);
    free(wide);
    return text;
}

static void add_demangled(const char *piece, size_t size, void *stream) {
    add_to_text(stream, piece, size);
}

/* cplus_demangle_v3 would answer a lack of memory as it does a name that is not mangled. */
static char *demangle_with(const char *name, int options) {
    char *text = NULL;
    if (cplus_demangle_v3_callback(name, options | DMGL_ANSI, add_demangled,
                                   &(struct text_stream){&text}) &&
        text)
        return text;
    free(text);
    return not_null(strdup(name));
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

/* Of the character here, if it could steer a terminal; otherwise 0. */
static size_t control_length(const char *text) {
    const unsigned char *at = (const unsigned char *)text;
    if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
        return 2;
    /* U+2028 to U+202E and U+2066 to U+2069 break a line, or turn its text around. */
    if (at[0] == 0xe2 && ((at[1] == 0x80 && at[2] >= 0xa8 && at[2] <= 0xae) ||
                          (at[1] == 0x81 && at[2] >= 0xa6 && at[2] <= 0xa9)))
        return 3;
    return (*at < ' ' && *at != '\t') || *at == 0x7f;
}

static unsigned control_code(const char *text) {
    const unsigned char *at = (const unsigned char *)text;
    size_t length = control_length(text);
    return length == 3 ? 0x2000U | (at[1] & 0x3fU) << 6 | (at[2] & 0x3fU) : at[length - 1];
}

size_t print_text(FILE *out, const char *text) {
    size_t width = 0;
    for (size_t length; *text; text += length ? length : 1) {
        length = control_length(text);
        width += length ? strlen(length == 3 ? "\\uNNNN" : "\\xNN") : (*text & 0xc0) != 0x80;
        if (out && length)
            fprintf(out, length == 3 ? "\\u%04x" : "\\x%02x", control_code(text));
        else if (out)
            fputc_unlocked(*text == '\t' ? ' ' : *text, out);
    }
    return width;
}

void print_json_text(const char *json) {
    for (size_t length; *json; json += length ? length : 1) {
        length = control_length(json);
        if (length)
            printf("\\u%04x", control_code(json));
        else
            putchar_unlocked(*json);
    }
}

void message_as_text(char *text) {
    fputs("racetape: ", stderr);
    print_text(stderr, text);
    fputc('\n', stderr);
    free(text);
}
