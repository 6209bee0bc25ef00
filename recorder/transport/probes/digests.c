#include "recorder/transport/probes/probing.h"

#include "recorder/abi/probes.h"
#include "recorder/code/rewrite/probe_tasks.h"
#include "recorder/output/output.h"
#include "support/vector.h"

#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

struct buffer {
    uint64_t start, end;
};

struct buffers {
    atomic_uint references;
    size_t count;
    struct buffer list[]; /* In order, and apart. */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffers *live; /* Guarded by the lock. */

static size_t first_ending_after(const struct buffers *buffers, uint64_t address) {
    size_t low = 0;
    SKIP_WHILE(low, buffers ? buffers->count : 0, buffers->list[low].end <= address);
    return low;
}

/* Drops those that `range` overlaps, such as the module's block in which a variable lies. */
static void replace(struct buffer range, bool keeps_range) {
    if (!(probe_tasks() & PROBE_DIGEST) || range.end <= range.start)
        return;
    pthread_mutex_lock(&lock);
    struct buffers *old = live;
    size_t count = old ? old->count : 0;
    size_t first = first_ending_after(old, range.start);
    live = allocate_or_fail(1, sizeof *live + (count + 1) * sizeof range);
    if (live) {
        live->references = 1;
        for (size_t i = 0; i <= count; i++) {
            if (i == first && keeps_range)
                live->list[live->count++] = range;
            if (i < count && (i < first || old->list[i].start >= range.end))
                live->list[live->count++] = old->list[i];
        }
    }
    pthread_mutex_unlock(&lock);
    buffers_release(old);
}

void buffer_added(uint64_t address, uint64_t size) {
    replace((struct buffer){address, address + size}, true);
}

void buffer_freed(uint64_t address) {
    replace((struct buffer){address, address + 1}, false);
}

struct buffers *buffers_retain(void) {
    pthread_mutex_lock(&lock);
    struct buffers *held = live;
    if (held)
        held->references++;
    pthread_mutex_unlock(&lock);
    return held;
}

void buffers_release(struct buffers *buffers) {
    assert(!buffers || buffers->references > 0);
    if (buffers && --buffers->references == 0)
        free(buffers);
}

/* False if the address is in none. */
static bool find_offset(const struct buffers *buffers, uint64_t address, uint64_t *offset) {
    size_t index = first_ending_after(buffers, address);
    if (!buffers || index == buffers->count || buffers->list[index].start > address)
        return false;
    *offset = address - buffers->list[index].start;
    return true;
}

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
