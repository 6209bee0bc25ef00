#include "analyzer/clocks/turns.h"

#include <stdbool.h>

static bool comes_first(struct turn a, struct turn b) {
    return a.ticket != b.ticket ? a.ticket < b.ticket : a.taker < b.taker;
}

void turns_add(struct turns *turns, struct turn turn) {
    size_t at = turns->heap.count;
    PUSH(turns->heap) = turn;
    struct turn *heap = turns->heap.items;
    for (; at > 0 && comes_first(turn, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = turn;
}

struct turn turns_take(struct turns *turns) {
    struct turn *heap = turns->heap.items;
    struct turn first = heap[0];
    size_t count = --turns->heap.count;
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && comes_first(heap[child + 1], heap[child]);
        if (!comes_first(heap[child], heap[count]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return first;
}
