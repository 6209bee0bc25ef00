#include "recorder/host/allocations.h"

#include "recorder/host/accesses.h"
#include "recorder/output/output.h"
#include "support/vector.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

static VECTOR(struct allocation) allocations; /* In order. */
static size_t managed_count;

static size_t first_ending_after(uintptr_t address) {
    size_t low = 0;
    SKIP_WHILE(low, allocations.count, allocations.items[low].bytes.end <= address);
    return low;
}

/* Opening a page gives it these permissions, so it must have had just those. */
static bool is_plain_memory(struct extent extent) {
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL;
    size_t room = 0;
    while (maps && !is_empty(extent) && getline(&line, &room, maps) > 0) {
        char *next = NULL;
        uintptr_t start = strtoumax(line, &next, 16);
        uintptr_t end = strtoumax(next + 1, &next, 16);
        if (start <= extent.start && extent.start < end && strncmp(next, " rw-", 4) == 0 &&
            !strstr(next, "[stack]"))
            extent.start = end;
    }
    free(line);
    if (maps)
        fclose(maps);
    return is_empty(extent);
}

/* Linux cannot deliver a signal to a thread whose stack has grown into a closed page. */
static bool is_on_own_stack(uintptr_t address) {
    pthread_attr_t attributes;
    void *stack = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return true;
    pthread_attr_getstack(&attributes, &stack, &size);
    pthread_attr_destroy(&attributes);
    return address - (uintptr_t)stack < size;
}

/* glibc gives a large block a mapping of its own, which begins with a header of two words: zero,
 * and the mapping's size with the flag 2. Returns that mapping, or else the bytes themselves. */
__attribute__((no_sanitize("address"))) static struct extent
with_malloc_mapping(struct extent bytes) {
    const size_t *header = pointer_to(bytes.start - 2 * sizeof(size_t));
    if ((uintptr_t)header % PAGE_BYTES || header[0] || header[1] % PAGE_BYTES != 2)
        return bytes;
    uintptr_t end = (uintptr_t)header + header[1] - 2;
    return (struct extent){(uintptr_t)header, end - bytes.end < PAGE_BYTES ? end : bytes.end};
}

/* A page at either end may hold anything else: a lock, a buffer of stdio, the recorder's own data.
 * The last test fails for huge pages, of which no part can be opened. */
static struct extent watchable_part(struct extent bytes) {
    struct extent own = with_malloc_mapping(bytes);
    struct extent pages = {(own.start + PAGE_BYTES - 1) & -(uintptr_t)PAGE_BYTES,
                           own.end & -(uintptr_t)PAGE_BYTES};
    bool is_watchable = !is_empty(pages) && is_plain_memory(pages) &&
                        !is_on_own_stack(pages.start) &&
                        mprotect(pointer_to(pages.start), PAGE_BYTES, PROT_READ) == 0 &&
                        mprotect(pointer_to(pages.start), PAGE_BYTES, PROT_READ | PROT_WRITE) == 0;
    return is_watchable ? common_extent(pages, bytes) : (struct extent){bytes.end, bytes.end};
}

static void find_watched_part(struct allocation *allocation) {
    struct extent part = allocation->bytes;
    allocation->watched = (struct extent){part.end, part.end};
    if (allocation->memory == RT_MEMORY_DEVICE)
        return;
    if (allocation->is_registered && can_see_accesses())
        part = watchable_part(part);
    allocation->is_unseen =
        !can_see_accesses() || (!is_empty(part) && !pages_add(part, is_managed(allocation)));
    if (!allocation->is_unseen)
        allocation->watched = part;
}

void allocations_add(const struct rt_allocation *record) {
    struct extent bytes = {record->address, record->address + record->size};
    struct allocation allocation = {bytes, bytes, (enum rt_memory)record->memory,
                                    record->flags & RT_ALLOCATION_REGISTERED, record->context};
    size_t place = first_ending_after(bytes.start);
    while (place < allocations.count && allocations.items[place].bytes.start < bytes.end) {
        if (allocations.items[place].memory != RT_MEMORY_DEVICE)
            return; /* It is reported for each context that can reach it. */
        allocations_remove(&allocations.items[place]); /* Such as a graph's, which is not freed. */
    }
    if (!TRY_RESERVE(allocations, allocations.count + 1)) {
        report_out_of_memory();
        return;
    }
    find_watched_part(&allocation);
    memmove(allocations.items + place + 1, allocations.items + place,
            (allocations.count++ - place) * sizeof allocation);
    allocations.items[place] = allocation;
    managed_count += is_managed(&allocation);
}

void allocations_remove(const struct allocation *allocation) {
    size_t place = (size_t)(allocation - allocations.items);
    if (!is_empty(allocation->watched))
        pages_remove(allocation->watched);
    managed_count -= is_managed(allocation);
    memmove(allocations.items + place, allocation + 1,
            (--allocations.count - place) * sizeof *allocation);
}

const struct allocation *allocation_at(uintptr_t address) {
    if (!allocations.count || address < allocations.items->bytes.start)
        return NULL; /* As for most words of a kernel's arguments. */
    size_t place = first_ending_after(address);
    return place < allocations.count && allocations.items[place].bytes.start <= address
               ? &allocations.items[place]
               : NULL;
}

const struct allocation *any_managed_allocation(void) {
    static size_t place;
    while (managed_count && (place >= allocations.count || !is_managed(&allocations.items[place])))
        place = place + 1 < allocations.count ? place + 1 : 0;
    return managed_count ? &allocations.items[place] : NULL;
}

const struct allocation *last_allocation_of(uint64_t context) {
    for (size_t i = allocations.count; i-- > 0;)
        if (!allocations.items[i].context || allocations.items[i].context == context)
            return &allocations.items[i];
    return NULL;
}
