#include "support/sizes.h"

#include "support/message.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"
#define BEYOND_64_BITS 0x1p64L

bool is_one_of(const char *text, const char *words) {
    text += strspn(text, BLANKS);
    for (const char *at = words; *at; at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");
        if (strncasecmp(text, at, length) == 0 && !text[length + strspn(text + length, BLANKS)])
            return true;
        at += length;
    }
    return false;
}

bool parse_amount(const char *text, const struct unit *units, size_t count, long double *amount) {
    text += strspn(text, BLANKS);
    text += *text == '+';
    char *end = NULL;
    long double number = strtold(text, &end);
    if (end == text || end != text + strspn(text, "0123456789."))
        return false;
    long double factor = end[strspn(end, BLANKS)] ? 0 : 1;
    for (size_t i = 0; i < count; i++)
        if (is_one_of(end, units[i].names))
            factor = units[i].factor;
    *amount = number * factor;
    return factor > 0 && *amount < BEYOND_64_BITS;
}

bool parse_size(const char *text, uint64_t *bytes) {
    static const struct unit units[] = {{"B", 1},
                                        {"K KB KiB", 0x1p10},
                                        {"M MB MiB", 0x1p20},
                                        {"G GB GiB", 0x1p30},
                                        {"T TB TiB", 0x1p40}};
    long double amount = 0;
    if (!parse_amount(text, units, COUNT_OF(units), &amount))
        return false;
    *bytes = (uint64_t)amount;
    return true;
}

bool parse_duration(const char *text, double *seconds) {
    static const struct unit units[] = {{"ms", 1e-3},
                                        {"s sec secs second seconds", 1},
                                        {"m min mins minute minutes", 60},
                                        {"h hr hrs hour hours", 3600},
                                        {"d day days", 86400}};
    long double amount = 0;
    if (!parse_amount(text, units, COUNT_OF(units), &amount))
        return false;
    *seconds = (double)amount;
    return true;
}

bool parse_count(const char *text, uint64_t *count) {
    long double amount = 0;
    if (strchr(text, '.') || !parse_amount(text, NULL, 0, &amount))
        return false;
    *count = (uint64_t)amount;
    return true;
}
