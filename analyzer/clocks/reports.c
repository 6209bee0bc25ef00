/* Turns what the clock detector meets into findings. */
#include "analyzer/clocks/detector_state.h"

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
        block_of_rank(race->facts->launch->layout,
                      trace->units.items[entry->slot / blocks].first_block, span->owner);
}

static struct findings *within_block(struct unit_state *unit, uint32_t rank) {
    if (!unit->within)
        unit->within = zeroed(unit->threads.blocks, sizeof *unit->within);
    return unit->within[rank];
}

static bool is_set_apart(const struct clock_check *check, const struct race *race) {
    const char *cause = race->severity == SEVERITY_WARNING ? cause_of(race) : NULL;
    return check->sets_volatile_races_apart && cause && strcmp(cause, CAUSE_VOLATILE) == 0;
}

static void note_conflict(struct unit_state *unit, const struct conflict *conflict,
                          struct race *race) {
    struct findings *findings = race->reach == REACH_GRID
                                    ? unit->launch->between_blocks
                                    : within_block(unit, race->spans[1]->owner);
    struct witness *witness = note_race(&findings[is_set_apart(unit->launch->check, race)], race);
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

enum severity report_conflict(void *context, const struct conflict *conflict) {
    struct unit_state *unit = context;
    const struct clock_check *check = unit->launch->check;
    struct span spans[2];
    struct race race;
    describe(check, conflict, &race, spans);
    judge(check, conflict, &race);
    if (!race.severity || unit->launch->is_stopped)
        return race.severity;
    if (check->has_wide_entries)
        ranges_add(check->candidates, conflict->bytes);
    else if (check->listener)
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
    note_race_with_exit(within_block(unit, spans[1].owner), &race);
    return SEVERITY_ERROR;
}

void check_exit(struct unit_state *unit, uint8_t rank) {
    const struct thread_clocks *threads = &unit->threads;
    struct current_access current = {unit->launch->check->facts->table,
                                     threads,
                                     .entry = {.slot = threads->first_slot + rank},
                                     .is_shared = true,
                                     .context = unit,
                                     .report = report_exit};
    for (uint8_t warp = 0; warp < threads->warps_per_block; warp++)
        join_lanes(threads, (struct warp_id){rank, warp}, UINT32_MAX, &current.clock);
    if (unit->last_of_sets)
        check_sets_at_exit(unit, &current, rank);
    else
        shadow_exit(&unit->shared, &current, rank);
    clock_set(threads->pool, &current.clock, 0);
}

void check_written(struct unit_state *unit, const struct op *op, unsigned lane,
                   struct range range) {
    const struct clock_check *check = unit->launch->check;
    const struct ranges *unwritten = &check->facts->memory.unwritten;
    const struct access *access = access_of(unit->holder, op);
    const struct site *site = usage_site(check->facts->table, access->usage);
    size_t at = ranges_find(unwritten, range.start);
    if (at == unwritten->list.count || !contains(unwritten->list.items[at], range) ||
        !needs_value(check->facts->table, access->usage) || site->is_foreign ||
        (site->flags & RT_SITE_DISCARDED) || shadow_has_write(&unit->launch->global, range))
        return;
    if (check->has_wide_entries) {
        ranges_add(check->candidates, range);
        return;
    }
    struct checked_block block = {check->facts, .index = block_of_unit(unit, op->issuer.rank)};
    struct witness witness = witness_of_lane(&block, access, lane, range.start);
    witness.severity = SEVERITY_WARNING;
    witness.kind = "read";
    findings_note_single(unit->launch->between_blocks, CLASS_UNINIT, RT_SPACE_GLOBAL, &witness);
}
