/* Builds the `value` of struct rt_site from an expression of PTX or of machine code. Two stores
 * with one such value store the same bytes. 0 stands for a value that may differ by thread. */
#ifndef RACETAPE_FLOW_UNIFORM_VALUES_H
#define RACETAPE_FLOW_UNIFORM_VALUES_H

#include "racetape/kernels.h"

#include <stddef.h>

enum {
    UNIFORMITY_MASK = 3,
    DEEPEST_EXPRESSION = 8,
};

static inline uint64_t value_of_hash(uint64_t hash, uint64_t uniformity) {
    hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return (hash ^ hash >> 29) << 2 | uniformity;
}

static inline uint64_t value_of_number(uint64_t number) {
    return value_of_hash(number, RT_UNIFORM_IN_LAUNCH);
}

/* Of something that is computed from the two alone. */
static inline uint64_t value_of_pair(uint64_t a, uint64_t b) {
    uint64_t uniformity = (a & UNIFORMITY_MASK) < (b & UNIFORMITY_MASK) ? a : b;
    return a && b ? value_of_hash(value_of_number(a) + b, uniformity & UNIFORMITY_MASK) : 0;
}

/* A vector of one value stores what its elements would, and zeros are alike at any size. */
static inline uint64_t value_of_store(const uint64_t *elements, size_t count, unsigned size) {
    size_t equal = 1;
    while (equal < count && elements[equal] == elements[0])
        equal++;
    if (equal == count && elements[0] == value_of_number(0))
        return elements[0];
    uint64_t value = value_of_number(size);
    for (size_t i = 0; i < (equal == count ? 1 : count); i++)
        value = value_of_pair(value, elements[i]);
    return value;
}

#endif
