#include "analyzer/clocks/clock_detector.h"

#include "analyzer/clocks/barrier_counts.h"
#include "analyzer/clocks/shadow.h"

struct launch_state {
    const struct clock_check *check;
    struct launch_clocks clocks;
    struct shadow global;
    struct ticket_queue tickets;
    struct unit_state **units; /* Of those that have begun. */
    struct findings between_blocks;
    struct clock_result result;
    bool is_stopped;
    const struct map *known_ambiguous; /* As in barrier_counts.h, from an earlier run. */
    struct map ambiguous;
};

struct unit_state {
    struct launch_state *launch;
    size_t next_op;
    struct thread_clocks threads;
    struct shadow shared;
    struct barrier_counts counts;
    struct findings within[MAX_CLUSTER_BLOCKS]; /* A race counts once for each block. */
};

/* cuda::memcpy_async chooses a bulk copy by itself, and has no fence for it. */
enum severity severity_of_missing_fence(const struct locations *locations,
                                        const struct site *site) {
    const struct rt_frame *frames = locations->frames.items;
    for (size_t frame = site->frame; frame; frame = frames[frame].caller)
        if (locations->is_system.items[frame] && strstr(frames[frame].function, "12memcpy_async"))
            return SEVERITY_INFO;
    return SEVERITY_WARNING;
}

static void add_side(struct race *race, size_t side, struct span *span,
                     const struct conflict *conflict, const struct linear_trace *trace) {
    const struct shadow_entry *entry = side ? conflict->later : conflict->earlier;
    uint32_t blocks = blocks_per_unit(race->facts);
    struct range bytes = without_rank(conflict->bytes);
    *span = (struct span){
        bytes.start,  bytes.end,   entry->slot % blocks,
        entry->usage, entry->time, (uint16_t)(entry->warp * RT_WARP_LANES + conflict->lanes[side])};
    race->spans[side] = span;
    race->address = bytes.start;
    race->blocks[side] =
        block_of_rank(&race->facts->launch->layout,
                      trace->units.items[entry->slot / blocks].first_block, span->owner);
}

static void note_conflict(struct unit_state *unit, const struct conflict *conflict,
                          struct race *race) {
    struct findings *findings = race->reach == REACH_GRID ? &unit->launch->between_blocks
                                                          : &unit->within[race->spans[1]->owner];
    struct witness *witness = note_race(findings, race);
    if (!witness || race->cause)
        return;
    if (!conflict->is_pending)
        order_by_code(witness, unit->launch->check->locations);
    else if (usage_mode(conflict->earlier->usage) == MODE_READ)
        turn_into_war(witness);
}

static void judge(const struct clock_check *check, const struct conflict *conflict,
                  struct race *race) {
    const struct site *site = usage_site(check->facts->table, conflict->later->usage);
    if (conflict->is_non_coherent) {
        race->cause = CAUSE_NON_COHERENT;
        race->severity = SEVERITY_WARNING;
    } else if (conflict->lacks_proxy_fence) {
        race->cause = CAUSE_PROXY_FENCE;
        race->severity = severity_of_missing_fence(check->locations, site);
    } else {
        race->severity = severity_of_race(race);
    }
}

/* False if this run is not about such races. */
static bool counts(struct launch_state *launch, const struct race *race) {
    const char *cause = race->severity == SEVERITY_WARNING ? cause_of(race) : NULL;
    bool is_volatile = cause && strcmp(cause, CAUSE_VOLATILE) == 0;
    launch->result.has_volatile_races |= is_volatile;
    return is_volatile ? !launch->check->skips_volatile_races
                       : !launch->check->keeps_only_volatile_races;
}

/* `spans` get the sides of the race. */
static inline void describe(const struct clock_check *check, const struct conflict *conflict,
                            struct race *race, struct span spans[2]) {
    const struct shadow_entry *earlier = conflict->earlier;
    const struct shadow_entry *later = conflict->later;
    *race = (struct race){
        .facts = check->facts,
        .reach = earlier->slot != later->slot   ? REACH_GRID
                 : earlier->warp != later->warp ? REACH_BLOCK
                                                : REACH_WARP,
        .candidates = check->candidates,
        .same_lanes = earlier->instruction_lanes == later->instruction_lanes,
        .is_pending = conflict->is_pending,
    };
    for (size_t side = 0; side < 2; side++)
        add_side(race, side, &spans[side], conflict, check->trace);
}

static enum severity report(void *context, const struct conflict *conflict) {
    struct unit_state *unit = context;
    const struct clock_check *check = unit->launch->check;
    struct span spans[2];
    struct race race;
    describe(check, conflict, &race, spans);
    judge(check, conflict, &race);
    if (!race.severity || unit->launch->is_stopped || !counts(unit->launch, &race))
        return race.severity;
    if (check->listener)
        unit->launch->is_stopped = !check->listener(check->context, &race);
    else if (race.severity > SEVERITY_INFO || check->candidates || check->keeps_infos)
        note_conflict(unit, conflict, &race);
    return race.severity;
}

static enum severity report_exit(void *context, const struct conflict *conflict) {
    struct unit_state *unit = context;
    const struct clock_check *check = unit->launch->check;
    struct span spans[2];
    struct race race;
    describe(check, conflict, &race, spans);
    if (usage_site(check->facts->table, spans[0].usage)->is_foreign)
        return SEVERITY_NONE;
    note_race_with_exit(&unit->within[spans[1].owner], &race);
    return SEVERITY_ERROR;
}

/* A block's shared memory goes with its last thread. */
static void check_exit(struct unit_state *unit, uint8_t rank) {
    const struct thread_clocks *threads = &unit->threads;
    struct current_access current = {unit->launch->check->facts->table,
                                     threads,
                                     .entry = {.slot = threads->first_slot + rank},
                                     .is_shared = true,
                                     .context = unit,
                                     .report = report_exit};
    for (uint8_t warp = 0; warp < threads->warps_per_block; warp++)
        join_lanes(threads, (struct warp_id){rank, warp}, UINT32_MAX, &current.clock);
    shadow_exit(&unit->shared, &current, rank);
    clock_set(threads->pool, &current.clock, 0);
}

/* No block can tell by itself that flags do not bring it the value. Here all writes are in order.
 */
static void check_written(struct unit_state *unit, const struct op *op, unsigned lane,
                          struct range range) {
    const struct clock_check *check = unit->launch->check;
    const struct ranges *unwritten = &check->facts->memory.unwritten;
    const struct access *access = access_of(check->trace, op);
    size_t at = ranges_find(unwritten, range.start);
    if (at == unwritten->list.count || !contains(unwritten->list.items[at], range) ||
        !needs_value(check->facts->table, access->usage) ||
        usage_site(check->facts->table, access->usage)->is_foreign ||
        shadow_has_write(&unit->launch->global, range))
        return;
    uint32_t first_block =
        check->trace->units.items[unit->threads.first_slot / unit->threads.blocks].first_block;
    struct checked_block block = {
        check->facts,
        .index = block_of_rank(&check->facts->launch->layout, first_block, op->issuer.rank)};
    struct witness witness = witness_of_lane(&block, access, lane, range.start);
    witness.severity = SEVERITY_WARNING;
    witness.kind = "read";
    findings_note_single(&unit->launch->between_blocks, CLASS_UNINIT, RT_SPACE_GLOBAL, &witness);
}

/* Lanes that read the same bytes with the same clock make one entry. */
static uint32_t next_lanes(const struct warp_clocks *warp, const struct access *access,
                           uint32_t rest) {
    unsigned first = (unsigned)__builtin_ctz(rest);
    if (is_write(access))
        return 1U << first;
    int64_t offset = rt_lane_offset(&access->shape, first);
    uint32_t lanes = 1U << first;
    FOR_EACH_BIT (lane, rest & ~lanes) {
        if (rt_lane_offset(&access->shape, lane) != offset ||
            warp->lanes[lane] != warp->lanes[first])
            break;
        lanes |= 1U << lane;
    }
    return lanes;
}

static void apply_repetitions(struct unit_state *unit, const struct op *op,
                              const struct access *access, struct current_access *current) {
    unsigned lane = (unsigned)__builtin_ctz(current->entry.lanes);
    const struct site *site = usage_site(current->table, access->usage);
    struct shadow *shadow = access->address >= SHARED_BASE ? &unit->shared : &unit->launch->global;
    for (uint32_t i = 0; i < distinct_repetitions(access); i++) {
        struct range range = range_of_lane(access, lane, i);
        if (!is_wanted(unit->launch->check->wanted, range))
            continue;
        if (i == 0 && unit->launch->check->finds_unwritten && !current->is_shared)
            check_written(unit, op, lane, range);
        current->entry.is_repetition = i > 0;
        if (op->access.is_published)
            current->entry.flag_write = count_flag_write(
                &unit->threads, op->issuer, range.start,
                current->is_shared ? (uint8_t)scope_in_shared(current->table, site) : site->scope);
        shadow_access(shadow, current, range);
    }
}

static void apply_access(struct unit_state *unit, const struct op *op) {
    const struct clock_check *check = unit->launch->check;
    const struct access *access = access_of(check->trace, op);
    if (!is_wanted(check->wanted, extent_of_access(access)))
        return;
    const struct thread_clocks *threads = &unit->threads;
    uint32_t site_flags = usage_site(check->facts->table, access->usage)->flags;
    bool is_warp_wide = site_flags & RT_SITE_WARP_WIDE;
    struct clock_part part = op->by == BY_MBARRIER
                                 ? entry_of_mbarrier(threads, op->access.mbarrier)
                                 : entries_of(threads, op->issuer, op->by, UINT32_MAX);
    struct current_access current = {
        check->facts->table,
        threads,
        clocks_of(threads, op->issuer),
        .entry = {part.index, .instruction_lanes = op->lanes, .usage = access->usage,
                  .time = op->time, .slot = threads->first_slot + op->issuer.rank,
                  .warp = op->issuer.warp, .by = op->by,
                  .is_joint = is_warp_wide || op->by == BY_MBARRIER},
        .is_shared = access->address >= SHARED_BASE,
        .checks_proxy_fences = (site_flags & RT_SITE_ASYNC_PROXY) && !op->access.is_to_mbarrier &&
                               !is_closed_code(check->facts) && !check->always_acquires,
        .checks_coherence = (site_flags & RT_SITE_NON_COHERENT) && !check->always_acquires,
        .context = unit,
        .report = report,
    };
    vclock warp_clock = 0;
    join_lanes(threads, op->issuer, is_warp_wide ? UINT32_MAX : 0, &warp_clock);
    for (uint32_t rest = access->shape.lanes; rest; rest &= ~current.entry.lanes) {
        current.entry.lanes = next_lanes(current.warp, access, rest);
        current.entry.branches = current.entry.is_joint ? part.branches : current.entry.lanes;
        current.clock = is_warp_wide ? warp_clock : current.warp->lanes[__builtin_ctz(rest)];
        if (current.checks_proxy_fences)
            clock_set_to_layer(check->pool, &current.proxy_clock, current.clock,
                               space_of(access->address));
        apply_repetitions(unit, op, access, &current);
    }
    clock_set(check->pool, &current.proxy_clock, 0);
    clock_set(check->pool, &warp_clock, 0);
}

static void apply(struct unit_state *unit, const struct op *op) {
    struct launch_state *launch = unit->launch;
    if ((op->kind == OP_SYNC_WARPS || op->kind == OP_RELEASE) && op->counted)
        count_arrivals(&unit->counts, &unit->threads, op, &launch->ambiguous);
    if (op->kind == OP_ACCESS)
        apply_access(unit, op);
    else if (op->kind == OP_SYNC_WARPS)
        complete_barrier(&unit->threads, op, launch->known_ambiguous);
    else if (!is_uncertain_fence(op) || !launch->check->skips_uncertain_fences)
        apply_sync(&unit->threads, op);
}

static void end_unit(struct unit_state *unit) {
    const struct clock_check *check = unit->launch->check;
    for (uint32_t rank = 0; rank < unit->threads.blocks; rank++) {
        if (!check->listener && !check->keeps_only_volatile_races &&
            check->facts->summary->sync == SYNC_CLOCKS && check->facts->table->has_own_sites)
            check_exit(unit, (uint8_t)rank);
        findings_merge(&unit->launch->result.findings, &unit->within[rank], true);
        findings_release(&unit->within[rank]);
    }
    shadow_release(&unit->shared);
    RELEASE(unit->counts.last);
    thread_clocks_release(&unit->threads);
    discard(unit);
}

/* Runs the holder up to its first operation with a later ticket, and queues it for that. */
static void run_unit(struct launch_state *launch, struct ticket ticket) {
    const struct clock_check *check = launch->check;
    const struct unit_trace *bounds = &check->trace->units.items[ticket.holder];
    struct unit_state *unit = launch->units[ticket.holder];
    if (!unit) {
        unit = launch->units[ticket.holder] = uninitialised(1, sizeof *unit);
        *unit =
            (struct unit_state){launch, bounds->first_op,
                                thread_clocks_create(&launch->clocks, check->facts, ticket.holder)};
    }
    for (; unit->next_op < bounds->end_op && !launch->is_stopped; unit->next_op++) {
        const struct op *op = &check->trace->ops.items[unit->next_op];
        if (is_flag_op(op) && op->flag.ticket > ticket.number) {
            ticket_queue_add(&launch->tickets, (struct ticket){op->flag.ticket, ticket.holder});
            return;
        }
        apply(unit, op);
    }
    end_unit(unit);
}

/* A unit begins only at this, so about as many are open as the GPU ran at once. */
static uint64_t first_ticket(const struct linear_trace *trace, uint32_t unit) {
    for (size_t at = trace->units.items[unit].first_op; at < trace->units.items[unit].end_op; at++)
        if (is_flag_op(&trace->ops.items[at]))
            return trace->ops.items[at].flag.ticket;
    return 0;
}

static struct launch_state run_launch(const struct clock_check *check,
                                      const struct map *ambiguous) {
    const struct linear_trace *trace = check->trace;
    uint64_t entries =
        (uint64_t)trace->units.count * blocks_per_unit(check->facts) * ENTRIES_PER_SLOT;
    struct launch_state launch = {
        check,
        {check->pool, .first_flag_entry = entries, .always_acquires = check->always_acquires,
         .counters_acquire = check->counters_acquire,
         .is_machine_code = check->facts->launch->kernel->engine == RT_ENGINE_BINARY},
        .units = zeroed(trace->units.count, sizeof(struct unit_state *)),
        .known_ambiguous = ambiguous,
    };
    FOR_EACH (op, trace->ops) {
        entries += op->kind == OP_PUBLISH;
        launch.clocks.layers |= layers_of(op);
        launch.result.has_uncertain_fences |= is_uncertain_fence(op);
    }
    clock_pool_reset(check->pool, entries, launch.clocks.layers);
    for (uint32_t unit = 0; unit < trace->units.count; unit++)
        ticket_queue_add(&launch.tickets, (struct ticket){first_ticket(trace, unit), unit});
    while (launch.tickets.heap.count)
        run_unit(&launch, take_lowest_ticket(&launch.tickets));

    findings_merge(&launch.result.findings, &launch.between_blocks, true);
    FOR_EACH (flag, launch.clocks.flags.list)
        launch.result.reads_foreign_flag |= flag->is_observed && !flag->is_published;
    findings_release(&launch.between_blocks);
    flag_table_release(&launch.clocks.flags, check->pool);
    shadow_release(&launch.global);
    RELEASE(launch.tickets.heap);
    discard(launch.units);
    assert(is_pool_unused(check->pool));
    return launch;
}

/* That a barrier is ambiguous shows only after it has been applied, so that takes a second run. */
struct clock_result detect_with_clocks(const struct clock_check *check) {
    struct launch_state first = run_launch(check, &(struct map){0});
    if (first.ambiguous.count && !first.is_stopped) {
        struct launch_state second = run_launch(check, &first.ambiguous);
        findings_release(&first.result.findings);
        first.result = second.result;
        map_release(&second.ambiguous);
    }
    map_release(&first.ambiguous);
    return first.result;
}
