/* Text from a trace, made fit to store and to show. */
#ifndef RACETAPE_BASE_TEXT_H
#define RACETAPE_BASE_TEXT_H

#include <stdbool.h>
#include <stdio.h>

static inline bool continues_character(char byte) {
    return (byte & 0xc0) == 0x80;
}

/* Without the bytes that are not UTF-8. The caller frees it. */
char *valid_text(const char *bytes);

/* Prints control characters as \xNN, so that they cannot steer a terminal. Returns the number of
 * characters; with `out` NULL it only counts. */
size_t print_text(FILE *out, const char *text);

/* To standard output. The JSON is on one line, and those characters become \uNNNN. */
void print_json_text(const char *json);

/* A message that quotes the user's bytes. It frees the text. */
void message_as_text(char *text);

#endif
