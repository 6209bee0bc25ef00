/* Strings from outside, such as the names of kernels and files, and lines of source. They are taken
 * to be UTF-8 in every locale, but may hold any bytes, so they reach a terminal only through the
 * functions here. */
#ifndef RACETAPE_SUPPORT_TEXT_H
#define RACETAPE_SUPPORT_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

static inline bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The length of the mark that some editors put before UTF-8, or 0 if it has none. */
static inline size_t byte_order_mark_length(const char *text) {
    static const char mark[] = "\xef\xbb\xbf";
    return starts_with(text, mark) ? strlen(mark) : 0;
}

static inline bool continues_character(char byte) {
    return (byte & 0xc0) == 0x80;
}

/* As UTF-8, whatever the program's locale, and empty for NULL. The caller frees it. */
char *narrow(const wchar_t *wide);

/* Leaves valid UTF-8. */
void drop_invalid_bytes(char *text);

/* Prints a tab as a space. Invalid bytes, and characters that could steer a terminal, become \xNN
 * or \uNNNN. Returns the number of characters printed; with `out` NULL it only counts them. */
size_t print_text(FILE *out, const char *text);

/* The same for the first `most` characters. If there are more, "..." follows. */
size_t print_text_start(FILE *out, const char *text, size_t most);

/* For JSON on one line, in which characters that could steer a terminal become \uNNNN. */
void print_json_text(FILE *out, const char *json);

#endif
