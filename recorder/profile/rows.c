#include "recorder/profile/rows.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

void write_row(FILE *out, const char *tag, const uint64_t *numbers, size_t count,
               const char *text) {
    fputs(tag, out);
    for (size_t i = 0; i < count; i++)
        fprintf(out, " %" PRIu64, numbers[i]);
    if (text && *text)
        fputc(' ', out);
    for (size_t i = 0; text && text[i] && i < LONGEST_ROW_TEXT; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (byte > ' ' && byte < 0x7f && byte != '%')
            fputc(byte, out);
        else
            fprintf(out, "%%%02x", byte);
    }
    fputc('\n', out);
}

static char *take_word(char **rest) {
    char *word = *rest + strspn(*rest, BLANKS);
    char *end = word + strcspn(word, BLANKS);
    *rest = end + strspn(end, BLANKS);
    *end = '\0';
    return word;
}

const char *take_row_tag(char **rest) {
    return take_word(rest);
}

/* One that is too large becomes the largest. */
bool take_row_numbers(char **rest, uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char *word = take_word(rest);
        char *end = NULL;
        numbers[i] = strtoull(word, &end, 10);
        if (*word < '0' || *word > '9' || *end)
            return false;
    }
    return true;
}

/* The byte that follows a percent sign, or 0. */
static char escaped_byte(const char *digits) {
    if (!isxdigit((unsigned char)digits[0]) || !isxdigit((unsigned char)digits[1]))
        return 0;
    return (char)strtoul((char[]){digits[0], digits[1], '\0'}, NULL, 16);
}

const char *take_row_text(char **rest) {
    char *text = take_word(rest);
    size_t length = 0;
    for (const char *in = text; *in; in++) {
        char byte = *in;
        if (byte == '%') {
            if (!(byte = escaped_byte(in + 1)))
                return NULL;
            in += 2;
        }
        text[length++] = byte;
    }
    text[length] = '\0';
    return **rest || length > LONGEST_ROW_TEXT ? NULL : text;
}
