/* Words and amounts as users type them. These print nothing. */
#ifndef RACETAPE_SUPPORT_SIZES_H
#define RACETAPE_SUPPORT_SIZES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In any letter case, and with any blanks around it. `words` are separated by spaces. */
bool is_one_of(const char *text, const char *words);

struct unit {
    const char *names; /* Separated by spaces. */
    double factor;
};

/* A decimal number without a minus, times the unit that may follow it in any letter case. */
bool parse_amount(const char *text, const struct unit *units, size_t count, long double *amount);

/* Such as 4096, 64K, 1.5G or "2 GiB". Every unit is a power of 1024. */
bool parse_size(const char *text, uint64_t *bytes);

/* Such as 30, 30s, 1.5m or 2h. */
bool parse_duration(const char *text, double *seconds);

/* A whole number. */
bool parse_count(const char *text, uint64_t *count);

#endif
