#include "analyzer/clocks/linear_trace.h"

static bool comes_first(struct ticket a, struct ticket b) {
    return a.number != b.number ? a.number < b.number : a.holder < b.holder;
}

void ticket_queue_add(struct ticket_queue *queue, struct ticket ticket) {
    size_t at = queue->heap.count;
    PUSH(queue->heap) = ticket;
    struct ticket *heap = queue->heap.items;
    for (; at > 0 && comes_first(ticket, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = ticket;
}

struct ticket take_lowest_ticket(struct ticket_queue *queue) {
    assert(queue->heap.count);
    struct ticket *heap = queue->heap.items;
    struct ticket first = heap[0];
    size_t count = --queue->heap.count;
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
