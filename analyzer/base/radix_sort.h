/* A stable sort for items that begin with a key of 64 bits. It is inline, so that it moves items of
 * a known size. */
#ifndef RACETAPE_BASE_RADIX_SORT_H
#define RACETAPE_BASE_RADIX_SORT_H

#include "support/bits.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    MIN_DIGIT_BITS = 6,
    MAX_DIGIT_BITS = 11,
};

static inline uint64_t key_of_item(const char *item) {
    uint64_t key = 0;
    memcpy(&key, item, sizeof key);
    return key;
}

static ALWAYS_INLINE void distribute(const char *from, char *to, size_t count, size_t size,
                                     unsigned shift, unsigned bits) {
    size_t places[1 << MAX_DIGIT_BITS];
    uint64_t mask = (UINT64_C(1) << bits) - 1;
    memset(places, 0, sizeof *places << bits);
    for (const char *item = from; item < from + count * size; item += size)
        places[key_of_item(item) >> shift & mask] += size;
    for (size_t digit = 0, sum = 0; digit <= mask; digit++) {
        sum += places[digit];
        places[digit] = sum - places[digit];
    }
    for (const char *item = from; item < from + count * size; item += size) {
        size_t *place = &places[key_of_item(item) >> shift & mask];
        memcpy(to + *place, item, size);
        *place += size;
    }
}

/* The keys differ only in `varying_bits`. True if the result lies in `scratch`. */
static ALWAYS_INLINE bool radix_sort(void *items, void *scratch, size_t count, size_t size,
                                     uint64_t varying_bits) {
    char *sides[] = {items, scratch};
    bool side = false;
    unsigned most = MIN_DIGIT_BITS; /* There are no more digits than twice the items. */
    while (most < MAX_DIGIT_BITS && count >> most)
        most++;
    for (; varying_bits; side = !side) {
        unsigned shift = (unsigned)__builtin_ctzll(varying_bits);
        uint64_t digit = varying_bits >> shift & ((UINT64_C(1) << most) - 1);
        distribute(sides[side], sides[!side], count, size, shift,
                   64 - (unsigned)__builtin_clzll(digit));
        varying_bits ^= digit << shift;
    }
    return side;
}

#endif
