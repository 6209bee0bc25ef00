/* The beginnings of strings. */
#ifndef RACETAPE_SUPPORT_TEXT_H
#define RACETAPE_SUPPORT_TEXT_H

#include <stdbool.h>
#include <string.h>

static inline bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The length of the mark that some editors put before UTF-8, or 0 if it has none. */
static inline size_t byte_order_mark_length(const char *text) {
    static const char mark[] = "\xef\xbb\xbf";
    return starts_with(text, mark) ? strlen(mark) : 0;
}

#endif
