#include "analyzer/accesses/spans.h"

#include <stdbool.h>

enum {
    FEW_SPANS = 48,
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS,
};

static void insertion_sort(struct span *spans, size_t count) {
    for (size_t i = 1; i < count; i++) {
        struct span moving = spans[i];
        size_t at = i;
        for (; at > 0 && spans[at - 1].start > moving.start; at--)
            spans[at] = spans[at - 1];
        spans[at] = moving;
    }
}

static void distribute(const struct span *from, struct span *to, size_t count, unsigned shift) {
    size_t places[DIGITS] = {0};
    for (size_t i = 0; i < count; i++)
        places[from[i].start >> shift & (DIGITS - 1)]++;
    for (size_t digit = 0, sum = 0; digit < DIGITS; digit++) {
        sum += places[digit];
        places[digit] = sum - places[digit];
    }
    for (size_t i = 0; i < count; i++)
        to[places[from[i].start >> shift & (DIGITS - 1)]++] = from[i];
}

void sort_spans(struct spans *spans, struct spans *scratch) {
    size_t count = spans->list.count;
    uint64_t varying_bits = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying_bits |= spans->list.items[i].start ^ spans->list.items[0].start;
        sorted &= spans->list.items[i - 1].start <= spans->list.items[i].start;
    }
    if (sorted)
        return;
    if (count <= FEW_SPANS) {
        insertion_sort(spans->list.items, count);
        return;
    }
    RESERVE(scratch->list, count);
    scratch->list.count = count;
    while (varying_bits) {
        unsigned shift = (unsigned)__builtin_ctzll(varying_bits);
        distribute(spans->list.items, scratch->list.items, count, shift);
        struct spans emptied = *spans;
        *spans = *scratch;
        *scratch = emptied;
        varying_bits &= ~((uint64_t)(DIGITS - 1) << shift);
    }
}
