#include "analyzer/clocks/divided_runs.h"

#include "analyzer/base/parallel.h"
#include "analyzer/clocks/wide_entries.h"

enum {
    MAX_SHARES = 32,
    MIN_SHARE_COST = 1 << 18,
};

static size_t count_shares(uint64_t divided, uint64_t repeated) {
    uint64_t count = divided / (MIN_SHARE_COST + repeated);
    return count < MAX_SHARES ? count : MAX_SHARES;
}

static size_t count_shares_of_bytes(const struct linear_trace *trace) {
    uint64_t repeated = 0;
    uint64_t divided = 0;
    FOR_EACH (unit, trace->units) {
        FOR_EACH_OP (op, trace, unit) {
            repeated += fixed_cost_of(op);
            if (op->kind == OP_ACCESS)
                divided += shadow_cost_of(access_of(holder_of(trace, unit), op));
        }
    }
    return count_shares(divided, repeated);
}

static size_t count_groups(const struct linear_trace *trace, enum unit_role grouped) {
    uint64_t repeated = 0;
    uint64_t divided = 0;
    size_t units = 0;
    FOR_EACH (unit, trace->units) {
        if (unit->role >= grouped) {
            divided += SYNC_COST * (unit->end_op - unit->first_op);
            units++;
        } else {
            FOR_EACH_OP (op, trace, unit)
                repeated += fixed_cost_of(op);
        }
    }
    return units < MAX_SHARES ? 0 : count_shares(divided, repeated);
}

bool is_worth_dividing(const struct linear_trace *trace) {
    return count_groups(trace, ROLE_FORWARDER) > 1 || count_shares_of_bytes(trace) > 1;
}

static void divide_bytes(struct division *division, size_t count) {
    const struct ranges *wanted = division->check->wanted;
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
            end = (start + room + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;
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
    struct linear_trace trace = {check.trace->ops, check.trace->accesses};
    for (size_t i = 0; i < check.trace->units.count; i++)
        if (!division->grouped || check.trace->units.items[i].role < division->grouped ||
            (i >= share->first_unit && i < share->end_unit))
            PUSH(trace.units) = check.trace->units.items[i];
    check.trace = &trace;
    check.pool = &pool;
    check.wanted = &share->wanted;
    check.by_block = &share->blocks;
    share->result = detect_with_wide_entries(&check);
    clock_pool_release(&pool);
    RELEASE(trace.units);
    RELEASE(share->wanted.list);
}

/* A race counts once for each block, and one between blocks once, whichever shares have it. */
static void join_share(struct share *all, struct share *share) {
    all->result.has_uncertain_fences |= share->result.has_uncertain_fences;
    all->result.has_deferred_acquires |= share->result.has_deferred_acquires;
    all->result.has_counters |= share->result.has_counters;
    move_findings(&all->result,
                  (struct findings[]){share->result.findings, share->result.volatile_races}, false);
    FOR_EACH (block, share->blocks.list) {
        struct findings_of_block *kept = ITEM_OF(all->blocks.list, all->blocks.index, block->block);
        for (size_t apart = 0; apart < 2; apart++)
            findings_merge(&kept->findings[apart], &block->findings[apart], false);
    }
    block_findings_release(&share->blocks);
}

static struct clock_result run_shares(struct division *division) {
    run_parallel(division->threads, division->shares.count, run_share, division);
    struct share all = {0};
    FOR_EACH (share, division->shares)
        join_share(&all, share);
    FOR_EACH (block, all.blocks.list)
        move_findings(&all.result, block->findings, true);
    block_findings_release(&all.blocks);
    RELEASE(division->shares);
    return all.result;
}

/* A read may seem to come before any write if the write is in another group. */
static bool holds_for_all_units(const struct clock_result *result, enum unit_role grouped) {
    bool holds = grouped == ROLE_SENDER || !result->volatile_races.list.count;
    FOR_EACH (finding, result->findings.list)
        holds &= grouped == ROLE_SENDER && finding->key.class_id == CLASS_RACE;
    return holds;
}

/* Accesses through another proxy or cache have hazards that only more order brings. */
static bool may_lose_order(const struct launch_facts *facts) {
    FOR_EACH (site, facts->table->sites)
        if (site->flags & RT_SITE_ASYNC_PROXY)
            return false;
    return !facts->summary->non_coherent.list.count;
}

static bool detect_in_groups(struct division division, struct clock_result *result) {
    const struct linear_trace *trace = division.check->trace;
    size_t count = count_groups(trace, division.grouped);
    if (count <= 1 || (count < MAX_SHARES && count < count_shares_of_bytes(trace)))
        return false;
    group_units(&division, count);
    if (!division.shares.count)
        return false;
    *result = run_shares(&division);
    if (holds_for_all_units(result, division.grouped))
        return true;
    clock_result_release(result);
    return false;
}

struct clock_result detect_in_shares(const struct clock_check *check, unsigned threads) {
    assert(check->wanted && !check->candidates && !check->listener && !check->graph);
    struct clock_result result;
    bool has_forwarders = false;
    FOR_EACH (unit, check->trace->units)
        has_forwarders |= unit->role == ROLE_FORWARDER;
    if (detect_in_groups((struct division){check, threads, ROLE_SENDER}, &result) ||
        (has_forwarders && may_lose_order(check->facts) &&
         detect_in_groups((struct division){check, threads, ROLE_FORWARDER}, &result)))
        return result;
    size_t count = count_shares_of_bytes(check->trace);
    if (count <= 1)
        return detect_with_wide_entries(check);
    struct division division = {check, threads};
    divide_bytes(&division, count);
    return run_shares(&division);
}
