/* Races on different bytes do not depend on each other. So where accesses are most of the work,
 * several threads each run the whole trace for a share of the wanted bytes. */
#include "analyzer/base/parallel.h"
#include "analyzer/clocks/clock_detector.h"

enum {
    MAX_SHARES = 32,
    MIN_SHARE_COST = 1 << 18,
    SYNC_COST = 8, /* That of one lane's access is 1. */
    SHARE_ALIGNMENT = 128,
};

struct share {
    struct ranges wanted;
    struct block_findings blocks;
    struct clock_result result;
};

struct division {
    const struct clock_check *check;
    VECTOR(struct share) shares;
};

size_t count_shares(const struct linear_trace *trace) {
    uint64_t repeated = MIN_SHARE_COST;
    uint64_t divided = 0;
    FOR_EACH (op, trace->ops) {
        repeated += op->kind == OP_ACCESS ? 1 : SYNC_COST;
        if (op->kind == OP_ACCESS)
            divided += (uint64_t)distinct_repetitions(access_of(trace, op)) *
                       (unsigned)__builtin_popcount(access_of(trace, op)->shape.lanes);
    }
    return divided / repeated < MAX_SHARES ? divided / repeated : MAX_SHARES;
}

static void divide_bytes(struct division *division, const struct ranges *wanted, size_t count) {
    uint64_t bytes = 0;
    FOR_EACH (range, wanted->list)
        bytes += range->end - range->start;
    uint64_t room = 0;
    FOR_EACH (range, wanted->list) {
        for (uint64_t start = range->start, end = 0; start < range->end; start = end) {
            if (!room) {
                PUSH(division->shares) = (struct share){0};
                room = bytes / count + 1;
            }
            end = (start + room + SHARE_ALIGNMENT - 1) / SHARE_ALIGNMENT * SHARE_ALIGNMENT;
            end = end < range->end ? end : range->end;
            room -= end - start < room ? end - start : room;
            PUSH(division->shares.items[division->shares.count - 1].wanted.list) =
                (struct range){start, end};
        }
    }
}

static void run_share(void *context, unsigned worker, size_t index) {
    (void)worker;
    const struct division *division = context;
    struct share *share = &division->shares.items[index];
    struct clock_pool pool = {0};
    struct clock_check check = *division->check;
    check.pool = &pool;
    check.wanted = &share->wanted;
    check.by_block = &share->blocks;
    share->result = detect_with_clocks(&check);
    clock_pool_release(&pool);
    RELEASE(share->wanted.list);
}

/* A race counts once for each block, and one between blocks once, whichever shares have it. */
static void join_share(struct share *all, struct share *share) {
    all->result.has_uncertain_fences |= share->result.has_uncertain_fences;
    all->result.has_deferred_acquires |= share->result.has_deferred_acquires;
    all->result.has_counters |= share->result.has_counters;
    all->result.reads_foreign_flag |= share->result.reads_foreign_flag;
    move_findings(&all->result,
                  (struct findings[]){share->result.findings, share->result.volatile_races}, false);
    FOR_EACH (block, share->blocks.list) {
        struct findings_of_block *kept = ITEM_OF(all->blocks.list, all->blocks.index, block->slot);
        for (size_t apart = 0; apart < 2; apart++)
            findings_merge(&kept->findings[apart], &block->findings[apart], false);
    }
    block_findings_release(&share->blocks);
}

struct clock_result detect_in_shares(const struct clock_check *check, size_t count,
                                     unsigned threads) {
    assert(check->wanted && !check->candidates && !check->listener && !check->graph);
    struct division division = {check};
    divide_bytes(&division, check->wanted, count);
    run_parallel(threads, division.shares.count, run_share, &division);
    struct share all = {0};
    FOR_EACH (share, division.shares)
        join_share(&all, share);
    FOR_EACH (block, all.blocks.list)
        move_findings(&all.result, block->findings, true);
    block_findings_release(&all.blocks);
    RELEASE(division.shares);
    return all.result;
}
