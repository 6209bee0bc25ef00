#include "analyzer/base/text.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/trouble.h"

#include <iconv.h>
#include <string.h>

/* glibc's UTF-8 goes on beyond U+10FFFF. */
static void drop_beyond_unicode(char *text) {
    char *out = text + strcspn(text, "\xf4\xf5\xf6\xf7\xf8\xf9\xfa\xfb\xfc\xfd");
    bool is_beyond = false;
    for (const char *at = out; *at; at++) {
        if (!continues_character(*at))
            is_beyond = memcmp(at, "\xf4\x90", 2) >= 0;
        if (!is_beyond)
            *out++ = *at;
    }
    *out = '\0';
}

/* With //IGNORE, glibc would stop early in a long text. */
char *valid_text(const char *bytes) {
    iconv_t converter = iconv_open("UTF-8", "UTF-8");
    if ((intptr_t)converter == -1)
        end_without_memory();
    size_t left = strlen(bytes);
    size_t room = left;
    char *text = not_null(calloc(room + 1, 1));
    char *in = (char *)bytes;
    for (char *out = text; iconv(converter, &in, &left, &out, &room) == (size_t)-1; left--)
        in++;
    iconv_close(converter);
    drop_beyond_unicode(text);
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
        width += length ? strlen(length == 3 ? "\\uNNNN" : "\\xNN") : !continues_character(*text);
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
