#include "analyzer/clocks/barrier_counts.h"

struct completion {
    uint32_t waiters, time;
    bool is_overtaken; /* By an arrival that was matched with the next. */
};

static uint64_t key_of(const struct thread_clocks *threads, uint32_t time) {
    return (uint64_t)threads->first_slot << 32 | time;
}

static struct warp_id first_waiter(struct warp_id in_block, const struct completion *last) {
    return (struct warp_id){in_block.rank, (uint8_t)__builtin_ctz(last->waiters)};
}

/* Only through one of its waiters can a clock come to cover them up to the completion. */
static bool follows(const struct thread_clocks *threads, struct warp_id id,
                    const struct completion *last) {
    struct warp_id waiter = first_waiter(id, last);
    vclock clock = 0;
    join_lanes(threads, id, UINT32_MAX, &clock);
    bool lacks = lacking_in_layers(threads->launch, clock, PROGRESS_LAYERS,
                                   entries_of(threads, waiter, BY_THREAD, 1), last->time - 1);
    clock_set(threads->pool, &clock, 0);
    return !lacks;
}

void count_arrivals(struct barrier_counts *counts, const struct thread_clocks *threads,
                    const struct op *op, struct map *ambiguous) {
    while (counts->last.count <= op->object)
        PUSH(counts->last) = (struct completion){0};
    struct completion *last = &counts->last.items[op->object];
    FOR_EACH_BIT (warp, last->waiters ? op->counted & ~last->waiters : 0)
        last->is_overtaken |=
            !follows(threads, (struct warp_id){op->issuer.rank, (uint8_t)warp}, last);
    if (op->kind != OP_SYNC_WARPS)
        return;
    if (last->is_overtaken) {
        map_put(ambiguous, key_of(threads, last->time), 1);
        map_put(ambiguous, key_of(threads, op->time), 1);
    }
    *last = (struct completion){op->counted, op->time};
    extend_horizon(threads, first_waiter(op->issuer, last), BY_THREAD, op->time - 1);
}

void complete_barrier(struct thread_clocks *threads, const struct op *op,
                      const struct map *ambiguous) {
    struct op part = *op;
    bool is_ambiguous = op->counted && map_get(ambiguous, key_of(threads, op->time));
    part.lanes = is_ambiguous ? 0 : op->lanes;
    apply_sync(threads, &part);
    FOR_EACH_BIT (warp, is_ambiguous ? op->lanes : 0) {
        part.lanes = 1U << warp;
        apply_sync(threads, &part);
    }
}
