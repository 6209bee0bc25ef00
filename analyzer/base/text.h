/* Text from a trace, made fit to store and to show. */
#ifndef RACETAPE_BASE_TEXT_H
#define RACETAPE_BASE_TEXT_H

#include "support/text.h"

/* Without the bytes that are not UTF-8. The caller frees it. */
char *valid_text(const char *bytes);

/* A message that quotes the user's bytes. It frees the text. */
void message_as_text(char *text);

#endif
