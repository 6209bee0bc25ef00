#include "analyzer/explain/reel.h"

enum {
    BUDGET = 1 << 17, /* For each scene, in accesses by one lane. */
    COST_OF_ORDER = 32,
    MAX_REPETITIONS = 64,
};

static bool is_of_hazard(const struct encounter *encounter, const struct script *script,
                         const struct move *move) {
    return (is_access_of(encounter, script, move, encounter->actors[0].party) ||
            is_access_of(encounter, script, move, encounter->actors[1].party)) &&
           space_of(access_of_move(script, move)->address) == space_of(encounter->address);
}

static struct access shortened(const struct access *whole) {
    struct access access = *whole;
    access.count = access.count < MAX_REPETITIONS ? access.count : MAX_REPETITIONS;
    return access;
}

static uint64_t cost_of(const struct encounter *encounter, const struct script *script,
                        const struct move *move) {
    if (move->kind != MOVE_ACCESS)
        return COST_OF_ORDER;
    if (!is_of_hazard(encounter, script, move))
        return 0;
    struct access access = shortened(access_of_move(script, move));
    return (uint64_t)__builtin_popcount(access.shape.lanes) * (access.stride ? access.count : 1) *
           (access.width / 16 + 1);
}

/* From the first of the witness's moves in the script to the last. */
static struct range moves_of_witness(const struct encounter *encounter,
                                     const struct script *script) {
    struct range moves = {UINT64_MAX, 0};
    for (const struct actor *actor = encounter->actors; actor < encounter->actors + 2; actor++) {
        uint64_t index = (uint64_t)(actor->move - actor->script->moves.items);
        if (actor->script == script)
            moves = hull(moves, (struct range){index, index + 1});
    }
    return moves;
}

static size_t start_of_window(const struct encounter *encounter, const struct script *script) {
    uint64_t cost = 0;
    FOR_EACH (move, script->moves)
        cost += cost_of(encounter, script, move);
    size_t start = cost > BUDGET ? moves_of_witness(encounter, script).start : 0;
    while (start && !is_block_barrier(encounter->facts->launch, &script->moves.items[start]))
        start--;
    return start;
}

static struct move stretched(struct move move) {
    move.time *= 2;
    if (move.kind == MOVE_END_GROUPS)
        move.groups.before *= 2;
    return move;
}

static void add_access(struct reel *reel, const struct script *script, const struct move *move,
                       bool is_affordable) {
    const struct encounter *encounter = reel->encounter;
    const struct access *access = access_of_move(script, move);
    if (is_affordable)
        script_push_access(&reel->script, stretched(*move), shortened(access));
    if (is_affordable && (access->count <= MAX_REPETITIONS || !access->stride))
        return;
    reel->is_partial = true;
    for (const struct actor *actor = encounter->actors; actor < encounter->actors + 2; actor++)
        if (actor->move == move)
            script_push_access(&reel->script, stretched(*move), actor->piece);
}

static void add_scene(struct reel *reel, const struct script *script) {
    const struct encounter *encounter = reel->encounter;
    /* A chain of flags into another scene may pass through any move. */
    bool needs_all_order = !share_scene(encounter) && encounter->facts->summary->sync >= SYNC_FLAGS;
    size_t start = start_of_window(encounter, script);
    size_t least_end =
        needs_all_order ? script->moves.count : moves_of_witness(encounter, script).end;
    script_add_scene(&reel->script, script->scenes.items[0].first_block);
    uint64_t spent = 0;
    size_t at = needs_all_order ? 0 : start;
    for (; at < script->moves.count && (at < least_end || spent < BUDGET); at++) {
        const struct move *move = &script->moves.items[at];
        if (move->kind != MOVE_ACCESS)
            script_push(&reel->script, stretched(*move));
        else if (is_of_hazard(encounter, script, move))
            add_access(reel, script, move, at >= start && spent < BUDGET);
        spent += at >= start ? cost_of(encounter, script, move) : 0;
    }
    reel->is_partial |= start || at < script->moves.count || is_script_full(script);
}

struct reel cut_reel(const struct encounter *encounter) {
    struct reel reel = {encounter};
    for (size_t i = 0; i < (share_scene(encounter) ? 1U : 2U); i++)
        add_scene(&reel, encounter->actors[i].script);
    return reel;
}

struct audience {
    const struct encounter *encounter;
    race_filter *filter;
    const void *context;
    struct ranges *bytes; /* Without them, the first race is enough. */
    bool has_seen_race;
};

static bool watch(void *context, const struct collision *collision) {
    struct audience *audience = context;
    const struct actor *actors = audience->encounter->actors;
    struct party a = usage_party(audience->encounter->facts->table, collision->sides[0].usage);
    struct party b = usage_party(audience->encounter->facts->table, collision->sides[1].usage);
    bool is_hazard = (is_same_party(a, actors[0].party) && is_same_party(b, actors[1].party)) ||
                     (is_same_party(a, actors[1].party) && is_same_party(b, actors[0].party));

    if (!is_hazard || collision->severity == SEVERITY_INFO ||
        (audience->filter && !audience->filter(audience->context, collision)))
        return true;
    audience->has_seen_race = true;
    if (audience->bytes)
        ranges_add(audience->bytes, collision->bytes);
    return audience->bytes;
}

void find_contested_bytes(const struct reel *reel, struct ranges *bytes) {
    listen_to(reel->encounter, reel->encounter->facts, &reel->script, watch,
              &(struct audience){reel->encounter, .bytes = bytes});
    ranges_settle(bytes);
}

bool still_races(const struct rehearsal *rehearsal, race_filter *filter, const void *context) {
    struct audience audience = {rehearsal->reel->encounter, filter, context};
    listen_to(audience.encounter, &rehearsal->facts, &rehearsal->script, watch, &audience);
    return audience.has_seen_race;
}

static void edit_from(struct rehearsal *rehearsal, const struct script *old, scene_editor *editor,
                      void *context) {
    rehearsal->script = (struct script){.accesses = old->accesses};
    FOR_EACH (scene, old->scenes) {
        script_add_scene(&rehearsal->script, scene->first_block);
        editor(rehearsal, old->moves.items + scene->first_move, scene->end_move - scene->first_move,
               context);
    }
}

void edit_scenes(struct rehearsal *rehearsal, scene_editor *editor, void *context) {
    struct script old = rehearsal->script;
    edit_from(rehearsal, &old, editor, context);
    RELEASE(old.moves);
    RELEASE(old.scenes);
}

static void copy_scene(struct rehearsal *rehearsal, const struct move *moves, size_t count,
                       void *context) {
    (void)context;
    for (size_t i = 0; i < count; i++)
        script_push(&rehearsal->script, moves[i]);
}

void rehearsal_begin(struct rehearsal *rehearsal, const struct reel *reel, unsigned first) {
    const struct encounter *encounter = reel->encounter;
    *rehearsal =
        (struct rehearsal){reel, encounter->actors[first].party, encounter->actors[!first].party,
                           .facts = *encounter->facts, .table = *encounter->facts->table};
    rehearsal->facts.table = &rehearsal->table;
    edit_from(rehearsal, &reel->script, copy_scene, NULL);
}

void rehearsal_end(struct rehearsal *rehearsal) {
    if (rehearsal->table.sites.items != rehearsal->reel->encounter->facts->table->sites.items)
        RELEASE(rehearsal->table.sites);
    RELEASE(rehearsal->script.moves);
    RELEASE(rehearsal->script.scenes);
}
