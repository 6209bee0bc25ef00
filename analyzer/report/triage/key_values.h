/* Splits a line like: kernel = scan<float>(int)  reason="x = 1 in all threads"  # comment */
#ifndef RACETAPE_TRIAGE_KEY_VALUES_H
#define RACETAPE_TRIAGE_KEY_VALUES_H

#include <stdbool.h>

/* They belong to the caller. There is either a key and a value, or a fault. */
struct key_value {
    char *key, *value, *fault;
};

/* False at the end of the line. Otherwise `rest` moves past the pair. */
bool next_key_value(const char **rest, struct key_value *pair);

#endif
