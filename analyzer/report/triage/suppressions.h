/* The file of suppressions, which racetape-suppress(1) describes. Each is one line, so that no
 * blank or lost line can turn a narrow one into a wide one. */
#ifndef RACETAPE_TRIAGE_SUPPRESSIONS_H
#define RACETAPE_TRIAGE_SUPPRESSIONS_H

#include "analyzer/base/memory.h"

#include <stdbool.h>

enum suppression_key {
    KEY_FINGERPRINT,
    KEY_KERNEL,
    KEY_FILE,
    KEY_LINE,
    KEY_LIBRARY,
    KEY_CLASS,
    KEY_KIND,
    KEY_SPACE,
    KEY_GAP,
    KEY_REASON,
    KEY_COUNT,
};

struct suppression {
    size_t line;             /* In its file, from 1. */
    char *values[KEY_COUNT]; /* NULL where it has no such key. */
};

/* Empty when zeroed. */
struct suppressions {
    VECTOR(struct suppression) list;
    size_t bad_line;
    char *error; /* What is wrong with that line. */
};

/* Stops at the first bad line, and is false then. Release them in any case. */
bool parse_suppressions(struct suppressions *suppressions, const char *bytes, size_t size);

/* Likewise, and false after a message. */
bool read_suppressions(struct suppressions *suppressions, const char *path);

void suppressions_release(struct suppressions *suppressions);

#endif
