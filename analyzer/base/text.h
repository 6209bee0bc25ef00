/* Names and other text from a trace, made fit to store and to show. The caller frees results. */
#ifndef RACETAPE_BASE_TEXT_H
#define RACETAPE_BASE_TEXT_H

#include <stdio.h>

/* A stream that cannot fail. Once it is closed, `text` has all that was written to it. */
FILE *open_text(char **text);

/* Without the bytes that are not UTF-8. */
char *valid_text(const char *bytes);

/* A name that is not mangled comes back as it is. */
char *demangle(const char *name);

/* Demangled, without scope, template arguments and parameters. */
char *plain_name(const char *name);

/* Prints control characters as \xNN, so that they cannot steer a terminal. Returns the number of
 * characters; with `out` NULL it only counts. */
size_t print_text(FILE *out, const char *text);

/* To standard output. The JSON is on one line, and those characters become \uNNNN. */
void print_json_text(const char *json);

/* A message that quotes the user's bytes. It frees the text. */
void message_as_text(char *text);

#endif
