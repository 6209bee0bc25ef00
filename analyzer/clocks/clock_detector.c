#include "analyzer/clocks/detector_state.h"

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

static void set_lanes(struct shadow_entry *entry, uint32_t lanes) {
    entry->lanes = lanes;
    entry->branches = entry->is_joint ? entry->branches : lanes;
}

static void publish_elements(struct unit_state *unit, const struct op *op,
                             struct current_access *current, struct shadow *shadow,
                             struct range range) {
    const struct site *site = usage_site(current->table, op->access.usage);
    uint8_t scope =
        current->is_shared ? (uint8_t)scope_in_shared(current->table, site) : site->scope;
    uint32_t bytes = element_bytes(site, (uint32_t)(range.end - range.start));
    for (uint64_t start = range.start; start < range.end; start += bytes) {
        current->entry.flag_write = count_flag_write(&unit->threads, op->issuer, start, scope);
        shadow_access(shadow, current, common_range(range, (struct range){start, start + bytes}));
    }
}

uint32_t further_unwanted(const struct ranges *wanted, const struct access *access,
                          struct range range, uint32_t repetition) {
    if (access->stride <= 0 || range.start >= SHARED_BASE)
        return 0;
    size_t next = ranges_find(wanted, range.start);
    uint64_t gap =
        next < wanted->list.count ? wanted->list.items[next].start - range.end : UINT64_MAX;
    uint32_t rest = access->count - 1 - repetition;
    return gap / (uint32_t)access->stride < rest ? (uint32_t)(gap / (uint32_t)access->stride)
                                                 : rest;
}

static void apply_repetitions(struct unit_state *unit, const struct op *op,
                              const struct access *access, struct current_access *current) {
    unsigned lane = (unsigned)__builtin_ctz(current->entry.lanes);
    struct shadow *shadow = access->address >= SHARED_BASE ? &unit->shared : &unit->launch->global;
    for (uint32_t i = 0; i < distinct_repetitions(access); i++) {
        struct range range = range_of_lane(access, lane, i);
        if (!is_wanted(unit->launch->check->wanted, range)) {
            i += further_unwanted(unit->launch->check->wanted, access, range, i);
            continue;
        }
        if (i == 0 && unit->launch->check->finds_unwritten && !current->is_shared)
            check_written(unit, op, lane, range);
        current->entry.is_repetition = i > 0;
        if (op->access.is_published)
            publish_elements(unit, op, current, shadow, range);
        else
            shadow_access(shadow, current, range);
    }
}

static void apply_access(struct unit_state *unit, const struct op *op) {
    const struct clock_check *check = unit->launch->check;
    const struct access *access = access_of(unit->holder, op);
    if (!is_wanted(check->wanted, extent_of_access(access)))
        return;
    const struct thread_clocks *threads = &unit->threads;
    extend_horizon(threads, op->issuer, op->by, op->time);
    if (!op->lanes)
        return;
    uint32_t site_flags = usage_site(check->facts->table, access->usage)->flags;
    bool is_warp_wide = site_flags & RT_SITE_WARP_WIDE;
    struct clock_part part = op->by == BY_MBARRIER
                                 ? entry_of_mbarrier(threads, op->access.mbarrier)
                                 : entries_of(threads, op->issuer, op->by, UINT32_MAX);
    struct current_access current = {
        check->facts->table,
        threads,
        clocks_of(threads, op->issuer),
        .entry = {part.index, part.branches, .instruction_lanes = op->lanes, .usage = access->usage,
                  .time = op->time, .slot = threads->first_slot + op->issuer.rank,
                  .warp = op->issuer.warp, .by = op->by,
                  .is_joint = is_warp_wide || op->by == BY_MBARRIER},
        .is_shared = access->address >= SHARED_BASE,
        .checks_proxy_fences = (site_flags & RT_SITE_ASYNC_PROXY) && !op->access.is_to_mbarrier &&
                               !is_closed_code(check->facts) && !check->always_acquires,
        .checks_coherence = (site_flags & RT_SITE_NON_COHERENT) && !check->always_acquires,
        .context = unit,
        .report = report_conflict,
    };
    if (check->has_wide_entries && apply_wide_access(unit, op, &current))
        return;
    vclock warp_clock = 0;
    join_lanes(threads, op->issuer, is_warp_wide ? UINT32_MAX : 0, &warp_clock);
    for (uint32_t rest = access->shape.lanes; rest; rest &= ~current.entry.lanes) {
        set_lanes(&current.entry, check->graph ? equal_to_first(current.warp->lanes, rest)
                                               : next_lanes(current.warp, access, rest));
        current.clock = is_warp_wide ? warp_clock : current.warp->lanes[__builtin_ctz(rest)];
        if (current.checks_proxy_fences)
            clock_set_to_layer(check->pool, &current.proxy_clock, current.clock,
                               space_of(access->address));
        if (check->graph)
            check_set(unit, op->access.set, &current);
        else
            apply_repetitions(unit, op, access, &current);
        if (current.meets_first_lane) /* The others take another turn. */
            set_lanes(&current.entry, rest & -rest);
        current.meets_first_lane = false;
    }
    if (check->graph) {
        set_lanes(&current.entry, access->shape.lanes);
        unit->last_of_sets[op->access.set] = current.entry;
    }
    clock_set(check->pool, &current.proxy_clock, 0);
    clock_set(check->pool, &warp_clock, 0);
}

static void apply(struct unit_state *unit, const struct op *op) {
    struct launch_state *launch = unit->launch;
    if (is_counted(op))
        count_arrivals(&unit->counts, &unit->threads, op, &launch->ambiguous);
    if (op->kind == OP_ACCESS)
        apply_access(unit, op);
    else if (op->kind == OP_SYNC_WARPS)
        complete_barrier(&unit->threads, op, launch->known_ambiguous);
    else if (!is_uncertain_fence(op) || !launch->check->skips_uncertain_fences)
        apply_sync(&unit->threads, op);
}

void move_findings(struct clock_result *result, struct findings findings[2], bool adding) {
    for (size_t apart = 0; apart < 2; apart++) {
        findings_merge(apart ? &result->volatile_races : &result->findings, &findings[apart],
                       adding);
        findings_release(&findings[apart]);
    }
}

static void end_unit(struct unit_state *unit) {
    const struct clock_check *check = unit->launch->check;
    for (uint32_t rank = 0; rank < unit->threads.blocks; rank++) {
        if (!check->listener && checks_exits(check->facts))
            check_exit(unit, (uint8_t)rank);
        if (unit->within && check->by_block)
            PUSH(check->by_block->list) = (struct findings_of_block){
                block_of_unit(unit, rank), {unit->within[rank][0], unit->within[rank][1]}};
        else if (unit->within)
            move_findings(&unit->launch->result, unit->within[rank], true);
    }
    discard(unit->within);
    shadow_release(&unit->shared);
    discard(unit->last_of_sets);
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
            (struct unit_state){launch, holder_of(check->trace, bounds), bounds->first_op,
                                thread_clocks_create(&launch->clocks, check->facts, ticket.holder)};
        unit->threads.accessors = bounds->accessors;
        if (check->graph)
            unit->last_of_sets = zeroed(check->graph->nodes.count, sizeof *unit->last_of_sets);
    }
    for (; unit->next_op < bounds->end_op && !launch->is_stopped; unit->next_op++) {
        const struct op *op = &unit->holder->ops.items[unit->next_op];
        bool is_idle_end = !op->lanes && unit->next_op + 1 == bounds->end_op;
        if (is_flag_op(op) && op->flag.ticket > ticket.number && !is_idle_end) {
            ticket_queue_add(&launch->tickets, (struct ticket){op->flag.ticket, ticket.holder});
            return;
        }
        apply(unit, op);
    }
    end_unit(unit);
}

/* A unit begins only at this, so about as many are open as the GPU ran at once. */
static uint64_t first_ticket(const struct linear_trace *trace, uint32_t unit) {
    FOR_EACH_OP (op, trace, &trace->units.items[unit])
        if (is_flag_op(op))
            return op->flag.ticket;
    return 0;
}

/* A unit joins the queue only when it may be the next, which keeps the queue short. */
static void run_units(struct launch_state *launch) {
    const struct linear_trace *trace = launch->check->trace;
    uint32_t count = (uint32_t)trace->units.count;
    uint64_t *lowest_from = uninitialised(count, sizeof *lowest_from);
    uint64_t lowest = UINT64_MAX;
    for (uint32_t unit = count; unit-- > 0;) {
        uint64_t first = first_ticket(trace, unit);
        lowest = lowest_from[unit] = first < lowest ? first : lowest;
    }
    struct ticket_queue *queue = &launch->tickets;
    for (uint32_t next = 0; next < count || queue->heap.count;) {
        if (next < count &&
            (!queue->heap.count || lowest_from[next] <= queue->heap.items->number)) {
            ticket_queue_add(queue, (struct ticket){first_ticket(trace, next), next});
            next++;
        } else {
            run_unit(launch, take_lowest_ticket(queue));
        }
    }
    discard(lowest_from);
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
    FOR_EACH (unit, trace->units) {
        FOR_EACH_OP (op, trace, unit) {
            entries += op->kind == OP_PUBLISH;
            launch.clocks.layers |= layers_of(op);
            launch.result.has_uncertain_fences |= is_uncertain_fence(op);
            launch.result.has_counters |=
                op->kind == OP_OBSERVE && op->flag.is_counter && op->lanes;
        }
    }
    clock_pool_reset(check->pool, entries, launch.clocks.layers);
    run_units(&launch);

    launch.result.has_deferred_acquires = launch.clocks.has_deferred_acquires;
    move_findings(&launch.result, launch.between_blocks, true);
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
        if (check->by_block)
            block_findings_release(check->by_block);
        struct launch_state second = run_launch(check, &first.ambiguous);
        second.result.has_unordered_sets |= first.result.has_unordered_sets;
        second.result.has_deferred_acquires |= first.result.has_deferred_acquires;
        clock_result_release(&first.result);
        first.result = second.result;
        map_release(&second.ambiguous);
    }
    map_release(&first.ambiguous);
    return first.result;
}

void clock_result_release(struct clock_result *result) {
    findings_release(&result->findings);
    findings_release(&result->volatile_races);
}

void block_findings_release(struct block_findings *blocks) {
    FOR_EACH (block, blocks->list)
        for (size_t apart = 0; apart < 2; apart++)
            findings_release(&block->findings[apart]);
    RELEASE(blocks->list);
    map_release(&blocks->index);
}
