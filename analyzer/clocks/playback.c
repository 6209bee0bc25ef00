#include "analyzer/clocks/playback.h"

#include "analyzer/accesses/races.h"
#include "analyzer/clocks/proxies.h"
#include "analyzer/clocks/shadow.h"
#include "analyzer/clocks/turns.h"
#include "analyzer/model/launch.h"

/* A scene that has begun. */
struct stage {
    struct theatre *theatre;
    size_t next_move;
    struct cast cast;
    struct scene_flags flags;
    struct shadow shared;
    struct findings within[MAX_CLUSTER_BLOCKS];
};

struct theatre {
    const struct playback *playback;
    struct launch_flags flags;
    struct shadow global;
    struct findings between;
    struct stage **stages;
    bool is_called_off;
};

static uint32_t block_in_seat(const struct playback *playback, uint32_t seat) {
    uint32_t blocks = blocks_per_unit(playback->facts);
    return block_of_rank(&playback->facts->launch->layout,
                         playback->script->scenes.items[seat / blocks].first_block, seat % blocks);
}

static struct span span_of(const struct touch *touch, unsigned lane, struct range bytes) {
    return (struct span){bytes.start, bytes.end, .usage = touch->usage,
                         .thread = (uint16_t)(touch->warp * RT_WARP_LANES + lane)};
}

/* A witness has its writer first. */
static void complete_witness(struct witness *witness, const struct clash *clash,
                             const struct locations *locations) {
    if (clash->lacks_proxy_fence)
        witness->cause = "missing proxy fence";
    else if (!clash->is_pending)
        order_by_code(witness, locations);
    else if (usage_mode(clash->earlier->usage) == MODE_READ)
        turn_into_war(witness);
}

static void tell_listener(struct theatre *theatre, const struct clash *clash,
                          const struct race *race, enum severity severity) {
    struct collision collision = {.bytes = without_rank(clash->bytes), .severity = severity};
    for (size_t i = 0; i < 2; i++) {
        const struct touch *touch = i ? clash->later : clash->earlier;
        collision.sides[i].place =
            (struct place){(uint8_t)(touch->seat % blocks_per_unit(race->facts)), touch->warp};
        collision.sides[i].block = race->blocks[i];
        collision.sides[i].thread = race->spans[i]->thread;
        collision.sides[i].time = touch->time;
        collision.sides[i].usage = touch->usage;
    }
    if (severity && !theatre->is_called_off)
        theatre->is_called_off =
            !theatre->playback->listener(theatre->playback->context, &collision);
}

static enum severity judge(void *context, const struct clash *clash) {
    struct stage *stage = context;
    const struct playback *playback = stage->theatre->playback;
    const struct touch *earlier = clash->earlier;
    const struct touch *later = clash->later;
    struct range bytes = without_rank(clash->bytes);
    struct span spans[] = {span_of(earlier, clash->lanes[0], bytes),
                           span_of(later, clash->lanes[1], bytes)};
    struct race race = {
        .facts = playback->facts,
        .reach = earlier->seat != later->seat   ? REACH_GRID
                 : earlier->warp != later->warp ? REACH_BLOCK
                                                : REACH_WARP,
        .spans = {&spans[0], &spans[1]},
        .blocks = {block_in_seat(playback, earlier->seat), block_in_seat(playback, later->seat)},
        .address = bytes.start,
        .same_lanes = earlier->instruction_lanes == later->instruction_lanes,
        .is_pending = clash->is_pending,
        .suspects = playback->suspects,
    };
    if (clash->lacks_proxy_fence)
        race.severity = severity_of_missing_fence(playback->locations,
                                                  usage_site(playback->facts->table, later->usage));
    enum severity severity = severity_of_race(&race);
    if (playback->listener)
        tell_listener(stage->theatre, clash, &race, severity);
    if (playback->listener || (severity == SEVERITY_INFO && !playback->suspects))
        return severity;
    struct witness *witness =
        note_race(race.reach == REACH_GRID ? &stage->theatre->between
                                           : &stage->within[later->seat - stage->cast.first_seat],
                  &race);
    if (witness)
        complete_witness(witness, clash, playback->locations);
    return severity;
}

/* Lanes that read the same bytes and know the same are one visit. */
static uint32_t next_visitors(const struct visitor *visitor, const struct access *access,
                              uint32_t rest) {
    unsigned first = (unsigned)__builtin_ctz(rest);
    if (usage_mode(access->usage) != MODE_READ)
        return 1U << first;
    int64_t offset = rt_lane_offset(&access->shape, first);
    uint32_t lanes = 1U << first;
    FOR_EACH_BIT (lane, rest & ~lanes) {
        if (rt_lane_offset(&access->shape, lane) != offset ||
            visitor->warp->known[lane] != visitor->warp->known[first])
            break;
        lanes |= 1U << lane;
    }
    return lanes;
}

static void visit_repetitions(struct stage *stage, const struct move *move,
                              const struct access *access, struct visitor *visitor) {
    unsigned lane = (unsigned)__builtin_ctz(visitor->touch.lanes);
    struct shadow *shadow =
        access->address >= SHARED_BASE ? &stage->shared : &stage->theatre->global;
    for (uint32_t i = 0; i < (access->stride ? access->count : 1); i++) {
        struct range range = range_of_lane(access, lane, i);
        if (!ranges_touch(stage->theatre->playback->wanted, without_rank(range)))
            continue;
        if (move->access.is_published)
            visitor->touch.flag_write =
                flags_number_write(&stage->flags, move->place, range.start,
                                   usage_site(visitor->table, access->usage)->scope);
        shadow_visit(shadow, visitor, range);
    }
}

static void play_access(struct stage *stage, const struct move *move) {
    const struct playback *playback = stage->theatre->playback;
    const struct access *access = access_of_move(playback->script, move);
    if (!ranges_touch(playback->wanted, without_rank(extent_of_access(access))))
        return;
    const struct cast *cast = &stage->cast;
    const struct site_table *table = playback->facts->table;
    enum agent agent = (enum agent)move->access.agent;
    uint32_t site_flags = usage_site(table, access->usage)->flags;
    bool is_warp_wide = site_flags & RT_SITE_WARP_WIDE;
    struct clock_part part = agent == AGENT_MBARRIER
                                 ? entry_of_mbarrier(cast, move->access.mbarrier)
                                 : entries_of(cast, move->place, agent, UINT32_MAX);
    struct visitor visitor = {
        table,
        cast,
        &stage->theatre->flags,
        knowledge_of(cast, move->place),
        .touch = {part.index, .instruction_lanes = move->lanes, .usage = access->usage,
                  .time = move->time, .seat = cast->first_seat + move->place.rank,
                  .warp = move->place.warp, .agent = (uint8_t)agent,
                  .is_joint = is_warp_wide || agent == AGENT_MBARRIER},
        .checks_proxy_fences = (site_flags & RT_SITE_ASYNC_PROXY) && !playback->always_acquires,
        .context = stage,
        .judge = judge,
    };
    tree_clock known_to_any = 0;
    cast_gather(cast, move->place, is_warp_wide ? UINT32_MAX : 0, &known_to_any);
    for (uint32_t rest = access->shape.lanes; rest; rest &= ~visitor.touch.lanes) {
        visitor.touch.lanes = next_visitors(&visitor, access, rest);
        visitor.touch.branches = visitor.touch.is_joint ? part.branches : visitor.touch.lanes;
        visitor.known = is_warp_wide ? known_to_any : visitor.warp->known[__builtin_ctz(rest)];
        if (visitor.checks_proxy_fences)
            proxies_get_fenced(cast, visitor.known, access->address, &visitor.fenced);
        visit_repetitions(stage, move, access, &visitor);
    }
    clock_set(cast->pool, &visitor.fenced, 0);
    clock_set(cast->pool, &known_to_any, 0);
}

static bool has_ticket(const struct move *move) {
    return move->kind == MOVE_PUBLISH || move->kind == MOVE_OBSERVE;
}

static struct stage *open_stage(struct theatre *theatre, uint32_t scene) {
    const struct playback *playback = theatre->playback;
    struct stage *stage = zeroed(1, sizeof *stage);
    stage->theatre = theatre;
    stage->next_move = playback->script->scenes.items[scene].first_move;
    stage->flags.launch = &theatre->flags;
    cast_begin(&stage->cast, playback->pool, playback->facts,
               scene * blocks_per_unit(playback->facts));
    return stage;
}

static void close_stage(struct stage *stage) {
    for (uint32_t rank = 0; rank < stage->cast.blocks; rank++) {
        findings_merge(stage->theatre->playback->findings, &stage->within[rank], true);
        findings_release(&stage->within[rank]);
    }
    shadow_release(&stage->shared);
    flag_table_release(&stage->flags.cluster, stage->cast.pool);
    flag_table_release(&stage->flags.blocks, stage->cast.pool);
    cast_end(&stage->cast);
    discard(stage);
}

/* Plays up to the scene's first move with a later ticket, and queues it for that. */
static void play_turn(struct theatre *theatre, struct turns *turns, struct turn turn) {
    const struct script *script = theatre->playback->script;
    if (!theatre->stages[turn.taker])
        theatre->stages[turn.taker] = open_stage(theatre, turn.taker);
    struct stage *stage = theatre->stages[turn.taker];
    size_t end = script->scenes.items[turn.taker].end_move;
    for (; stage->next_move < end && !theatre->is_called_off; stage->next_move++) {
        const struct move *move = &script->moves.items[stage->next_move];
        if (has_ticket(move) && move->flag.ticket > turn.ticket) {
            turns_add(turns, (struct turn){move->flag.ticket, turn.taker});
            return;
        }
        if (move->kind == MOVE_FENCE && move->fence.is_uncertain &&
            theatre->playback->doubts_fences)
            continue;
        if (move->kind == MOVE_ACCESS)
            play_access(stage, move);
        else if (move->kind == MOVE_FENCE || has_ticket(move))
            flags_play(&stage->flags, &stage->cast, move);
        else if (move->kind == MOVE_PROXY_FENCE)
            proxies_play_fence(&stage->cast, move);
        else
            cast_play(&stage->cast, move);
    }
    close_stage(stage);
}

/* A scene begins only then, so about as many are open as the GPU ran at once. */
static uint64_t first_ticket(const struct script *script, const struct scene *scene) {
    for (size_t at = scene->first_move; at < scene->end_move; at++)
        if (has_ticket(&script->moves.items[at]))
            return script->moves.items[at].flag.ticket;
    return 0;
}

static void make_room_in_clocks(const struct playback *playback, uint64_t entries) {
    bool has_proxy_fences = false;
    FOR_EACH (move, playback->script->moves) {
        entries += move->kind == MOVE_PUBLISH;
        has_proxy_fences |= move->kind == MOVE_PROXY_FENCE;
    }
    clock_pool_reset(playback->pool, entries);
    if (has_proxy_fences)
        clock_pool_add_shelves(playback->pool);
}

void play_script(struct playback *playback) {
    const struct script *script = playback->script;
    uint64_t seats = (uint64_t)script->scenes.count * blocks_per_unit(playback->facts);
    struct theatre theatre = {
        playback,
        {.first_entry = seats * ENTRIES_PER_BLOCK, .always_acquires = playback->always_acquires},
        .stages = zeroed(script->scenes.count, sizeof(struct stage *)),
    };
    make_room_in_clocks(playback, theatre.flags.first_entry);
    struct turns turns = {0};
    for (uint32_t scene = 0; scene < script->scenes.count; scene++)
        turns_add(&turns, (struct turn){first_ticket(script, &script->scenes.items[scene]), scene});
    while (turns.heap.count)
        play_turn(&theatre, &turns, turns_take(&turns));

    findings_merge(playback->findings, &theatre.between, true);
    playback->reads_foreign_flag = reads_foreign_flag(&theatre.flags);
    findings_release(&theatre.between);
    flag_table_release(&theatre.flags.table, playback->pool);
    shadow_release(&theatre.global);
    RELEASE(turns.heap);
    discard(theatre.stages);
}
