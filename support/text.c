#include "support/text.h"

#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>
#include <wchar.h>

struct character {
    uint32_t code; /* If it is not valid, its byte. */
    unsigned length;
    bool is_valid;
};

static struct character decode(const char *text) {
    static const uint32_t least_code[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    uint32_t first = (unsigned char)*text;
    struct character byte = {first, 1, first < 0x80};
    if (first < 0xc0 || first >= 0xf8)
        return byte;
    unsigned length = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    uint32_t code = first & (0x7fU >> length);
    for (unsigned i = 1; i < length; i++) {
        if (!continues_character(text[i]))
            return byte;
        code = code << 6 | (text[i] & 0x3fU);
    }
    bool is_surrogate = code >= 0xd800 && code < 0xe000;
    return code < least_code[length] || code > 0x10ffff || is_surrogate
               ? byte
               : (struct character){code, length, true};
}

/* Besides the control characters, U+2028 to U+202E and U+2066 to U+2069 can steer a terminal: they
 * break a line, or reverse its text. */
static bool is_control(uint32_t code) {
    return (code < ' ' && code != '\t') || (code >= 0x7f && code < 0xa0) ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* Of the printable ASCII at the start, which is nearly all text and needs no decoding. */
static size_t plain_length(const char *text, size_t most) {
    size_t length = 0;
    while (length < most && text[length] >= ' ' && text[length] <= '~')
        length++;
    return length;
}

void drop_invalid_bytes(char *text) {
    char *out = text + plain_length(text, SIZE_MAX);
    for (const char *at = out; *at;) {
        struct character character = decode(at);
        for (unsigned i = 0; character.is_valid && i < character.length; i++)
            *out++ = at[i];
        at += character.length;
    }
    *out = '\0';
}

size_t print_text_start(FILE *out, const char *text, size_t most) {
    size_t width = plain_length(text, most);
    if (out)
        fwrite_unlocked(text, 1, width, out);
    text += width;
    most -= width;
    for (struct character character; *text && most; text += character.length, most--) {
        character = decode(text);
        bool is_escaped = !character.is_valid || is_control(character.code);
        bool is_wide = character.code > UINT8_MAX;
        width += is_escaped ? strlen(is_wide ? "\\uNNNN" : "\\xNN") : 1;
        if (out && is_escaped)
            fprintf(out, is_wide ? "\\u%04x" : "\\x%02x", character.code);
        for (unsigned i = 0; out && !is_escaped && i < character.length; i++)
            fputc_unlocked(text[i] == '\t' ? ' ' : text[i], out);
    }
    if (out && *text)
        fputs("...", out);
    return width + (*text ? strlen("...") : 0);
}

size_t print_text(FILE *out, const char *text) {
    return print_text_start(out, text, SIZE_MAX);
}

void print_json_text(FILE *out, const char *json) {
    for (struct character character;; json += character.length) {
        size_t plain = plain_length(json, SIZE_MAX);
        fwrite_unlocked(json, 1, plain, out);
        json += plain;
        if (!*json)
            return;
        character = decode(json);
        bool is_escaped = character.is_valid && is_control(character.code);
        if (is_escaped)
            fprintf(out, "\\u%04x", character.code);
        for (unsigned i = 0; !is_escaped && i < character.length; i++)
            fputc_unlocked(json[i], out);
    }
}

char *narrow(const wchar_t *wide) {
    size_t left = wide ? wcslen(wide) * sizeof *wide : 0;
    size_t room = left;
    char *text = calloc(room + 1, 1);
    char *in = (char *)wide;
    char *out = text;
    iconv_t converter = iconv_open("UTF-8//IGNORE", "WCHAR_T");
    if (text)
        iconv(converter, &in, &left, &out, &room);
    iconv_close(converter);
    return text;
}
