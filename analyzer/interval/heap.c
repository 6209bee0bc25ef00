#include "analyzer/interval/heap.h"

enum {
    ALIAS_GAP = 64, /* An access that overruns one alias must not land in the next. */
};

#define MAX_ALLOCATION_BYTES (UINT64_C(1) << 40)

void heap_reset(struct heap *heap) {
    heap->live.count = heap->all.count = heap->unique.count = 0;
    heap->largest = 0;
}

/* How many live allocations start at or below `address`. */
static size_t count_up_to(const struct heap *heap, uint64_t address) {
    size_t low = 0;
    SKIP_WHILE(low, heap->live.count, heap->live.items[low].address <= address);
    return low;
}

void heap_allocate(struct heap *heap, const struct summary *summary,
                   struct heap_allocation allocation) {
    if (!allocation.address || allocation.size > MAX_ALLOCATION_BYTES)
        return;
    if (!ranges_overlap(&summary->reused,
                        (struct range){allocation.address, allocation.address + allocation.size})) {
        allocation.alias = allocation.address;
        PUSH(heap->unique) = allocation;
        return;
    }
    const struct heap_allocation *last =
        heap->all.count ? &heap->all.items[heap->all.count - 1] : NULL;
    allocation.alias = (last ? last->alias + last->size : HEAP_BASE) + ALIAS_GAP;
    PUSH(heap->all) = allocation;
    size_t place = count_up_to(heap, allocation.address);
    RESERVE(heap->live, heap->live.count + 1);
    memmove(&heap->live.items[place + 1], &heap->live.items[place],
            (heap->live.count++ - place) * sizeof allocation);
    heap->live.items[place] = allocation;
    if (allocation.size > heap->largest)
        heap->largest = allocation.size;
}

/* Warps are replayed one after another, so several may seem to hold an address at once. A warp
 * means its own newest, or else one that a barrier has made known to it. */
static struct heap_allocation *find_live(const struct heap *heap, uint64_t address, uint32_t warp,
                                         uint32_t interval) {
    struct heap_allocation *best = NULL;
    int best_rank = -1;
    for (size_t i = count_up_to(heap, address);
         i-- > 0 && address - heap->live.items[i].address < heap->largest;) {
        struct heap_allocation *candidate = &heap->live.items[i];
        int rank = candidate->interval < interval ? 1 : candidate->warp == warp ? 2 : 0;
        if (address - candidate->address < candidate->size && rank > best_rank) {
            best = candidate;
            best_rank = rank;
        }
    }
    return best;
}

void heap_free(struct heap *heap, uint64_t address, uint32_t warp, uint32_t interval) {
    struct heap_allocation *freed = find_live(heap, address, warp, interval);
    if (freed)
        memmove(freed, freed + 1,
                (--heap->live.count - (size_t)(freed - heap->live.items)) * sizeof *freed);
}

/* How many repetitions of a one-lane access stay within the allocation in which they start. */
static uint32_t count_inside(const struct access *access, const struct heap_allocation *holder) {
    uint64_t offset = access->address - holder->address;
    uint64_t room = access->stride < 0 ? offset : holder->size - 1 - offset;
    uint64_t count = access->stride ? room / (uint64_t)llabs(access->stride) + 1 : access->count;
    return count < access->count ? (uint32_t)count : access->count;
}

bool heap_add_access(const struct heap *heap, const struct summary *summary,
                     struct accesses *accesses, const struct access *access, uint32_t interval) {
    bool is_own = true;
    FOR_EACH_BIT (lane, access->shape.lanes) {
        struct access rest = access_of_lane(access, lane);
        while (rest.count > 0) {
            const struct heap_allocation *holder =
                find_live(heap, rest.address, rest.warp, interval);
            struct access piece = rest;
            piece.count = holder ? count_inside(&rest, holder) : 1;
            is_own &= holder || !is_in_reused_heap(summary, &piece) ||
                      ranges_overlap(&summary->inherited, extent_of_access(&piece));
            piece.address += holder ? holder->alias - holder->address : 0;
            PUSH(accesses->list) = piece;
            rest.address += (uint64_t)((int64_t)rest.stride * piece.count);
            rest.count -= piece.count;
        }
    }
    return is_own;
}

const struct heap_allocation *heap_find(const struct heap *heap, uint64_t address) {
    FOR_EACH (allocation, heap->unique)
        if (address - allocation->address < allocation->size)
            return allocation;
    for (size_t i = heap->all.count; i-- > 0;)
        if (heap->all.items[i].alias <= address)
            return &heap->all.items[i];
    return NULL;
}
