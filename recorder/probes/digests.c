#include "recorder/probes/digests.h"

#include "recorder/abi/probes.h"

enum {
    SIZE_OF_POINTER_HALF = 5, /* Unlike that of any number. */
};

static uint64_t hash_of_halves(uint64_t address, uint32_t size, uint64_t value) {
    return hash_of_store(address, size, (uint32_t)value) +
           hash_of_store(address + 4, size, (uint32_t)(value >> 32));
}

/* A pointer counts by its offset. It may point just past its buffer's end, where another buffer
 * begins in some runs, so either end counts as 0. */
static uint64_t hash_of_wide_value(const struct buffers *buffers, uint64_t address,
                                   uint64_t value) {
    uint64_t offset = 0;
    uint64_t last = 0;
    if (find_offset(buffers, value, &offset) || find_offset(buffers, value - 1, &last))
        return hash_of_halves(address, SIZE_OF_POINTER_HALF, offset);
    return hash_of_halves(address, 4, value);
}

/* The weight is a factor, so that it does not matter how warps have shared out a granule. */
void add_to_digest(struct rt_digest *digest, const struct buffers *buffers,
                   const uint64_t item[2]) {
    uint64_t address = rt_unpack(item[0], ITEM_ADDRESS);
    uint64_t sum = rt_unpack(item[0], ITEM_IS_WIDE_VALUE)
                       ? hash_of_wide_value(buffers, address, item[1])
                       : item[1];
    uint64_t offset = 0;
    find_offset(buffers, address / GRANULE_BYTES * GRANULE_BYTES, &offset);
    uint64_t weight = hash_of_store(0, 0, (uint32_t)(offset / GRANULE_BYTES)) | 1;
    digest->values = (digest->values + sum) & INT64_MAX;
    digest->placement = (digest->placement + sum * weight) & INT64_MAX;
}
