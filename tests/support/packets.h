/* The packets that simulated device code has sent. */
#ifndef RACETAPE_TESTS_PACKETS_H
#define RACETAPE_TESTS_PACKETS_H

#include "analyzer/base/memory.h"
#include "racetape/events.h"

struct packets {
    VECTOR(uint64_t) words;
};

static inline struct rt_cursor cursor_of(const struct packets *packets) {
    const uint8_t *bytes = (const uint8_t *)packets->words.items;
    return (struct rt_cursor){bytes, bytes + packets->words.count * sizeof(uint64_t)};
}

#endif
