/* One process's trace without chunks and checksums: the size of its records in four bytes, the
 * records, and the packets. */
#ifndef RACETAPE_TESTS_FLAT_TRACE_H
#define RACETAPE_TESTS_FLAT_TRACE_H

#include <stdint.h>
#include <string.h>

struct flat_trace {
    const uint8_t *records, *packets;
    uint32_t record_bytes, packet_bytes;
};

static inline struct flat_trace split_flat_trace(const uint8_t *data, size_t size) {
    uint32_t bytes = 0;
    if (size < sizeof bytes)
        return (struct flat_trace){data, data};
    memcpy(&bytes, data, sizeof bytes);
    uint32_t rest = (uint32_t)(size - sizeof bytes);
    bytes = bytes < rest ? bytes : rest;
    return (struct flat_trace){data + sizeof bytes, data + sizeof bytes + bytes, bytes,
                               rest - bytes};
}

#endif
