#include "support/sizes.h"

#include "support/message.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"
#define BEYOND_64_BITS 0x1p64L

static bool has_name(const struct unit *unit, const char *name, size_t length) {
    for (const char *at = unit->names; *at; at += strspn(at, " ")) {
        size_t known = strcspn(at, " ");
        if (known == length && strncasecmp(at, name, length) == 0)
            return true;
        at += known;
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
    const char *name = end + strspn(end, BLANKS);
    size_t length = strcspn(name, BLANKS);
    long double factor = length ? 0 : 1;
    for (size_t i = 0; i < count; i++)
        if (has_name(&units[i], name, length))
            factor = units[i].factor;
    *amount = number * factor;
    return factor > 0 && *amount < BEYOND_64_BITS && !name[length + strspn(name + length, BLANKS)];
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
