#include "recorder/python/line_tables.h"

enum {
    INSTRUCTION_BYTES = 2,
    STARTS_ENTRY = 0x80,
    CONTINUES_NUMBER = 0x40,
    DIGIT_BITS = 6,
};

/* An entry's first byte has one of these, and how many instructions it covers. The forms below them
 * stay on the line. */
enum form {
    FORM_SAME_LINE = 10, /* The next two move on by one and by two lines. */
    FORM_NO_COLUMNS = 13,
    FORM_LONG = 14,
    FORM_NO_LINE = 15,
};

/* Each pair has the bytes that it covers, and by how much the line changes before them. */
int64_t line_in_pairs(const uint8_t *table, size_t size, int64_t first_line, uint64_t offset) {
    int64_t line = first_line;
    uint64_t end = 0;
    for (size_t i = 0; i + 1 < size; i += 2) {
        int change = table[i + 1] > INT8_MAX ? table[i + 1] - (UINT8_MAX + 1) : table[i + 1];
        line += change == INT8_MIN ? 0 : change;
        end += table[i];
        if (offset < end)
            return change == INT8_MIN ? 0 : line;
    }
    return 0;
}

/* The lowest digit comes first, and the lowest bit is the sign. */
static int64_t signed_number(const uint8_t *next, const uint8_t *end) {
    uint64_t number = 0;
    for (unsigned shift = 0; next < end && shift < 32; shift += DIGIT_BITS) {
        number |= (uint64_t)(*next % CONTINUES_NUMBER) << shift;
        if (!(*next++ & CONTINUES_NUMBER))
            break;
    }
    return number & 1 ? -(int64_t)(number >> 1) : (int64_t)(number >> 1);
}

int64_t line_in_locations(const uint8_t *table, size_t size, int64_t first_line, uint64_t offset) {
    int64_t line = first_line;
    uint64_t end = 0;
    for (size_t i = 0; i < size; i++) {
        if (!(table[i] & STARTS_ENTRY))
            continue;
        int form = table[i] >> 3 & 15;
        if (form == FORM_NO_COLUMNS || form == FORM_LONG)
            line += signed_number(table + i + 1, table + size);
        else if (form > FORM_SAME_LINE && form < FORM_NO_COLUMNS)
            line += form - FORM_SAME_LINE;
        end += (table[i] % 8 + UINT64_C(1)) * INSTRUCTION_BYTES;
        if (offset < end)
            return form == FORM_NO_LINE ? 0 : line;
    }
    return 0;
}
