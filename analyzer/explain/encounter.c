#include "analyzer/explain/encounter.h"

#include "analyzer/model/launch.h"

bool is_block_barrier(const struct launch *launch, const struct move *move) {
    return move->kind == MOVE_MEET_WARPS &&
           (uint32_t)__builtin_popcount(move->lanes) == launch->layout.warps;
}

bool takes_part_in(const struct actor *actor, const struct move *move) {
    if (move->place.rank != actor->place.rank)
        return false;
    if (move->kind == MOVE_MEET_WARPS)
        return move->lanes >> actor->place.warp & 1;
    return move->place.warp == actor->place.warp && (move->lanes >> actor->lane & 1);
}

bool is_meeting(const struct encounter *encounter, const struct actor *actor,
                const struct move *move) {
    if (!share_scene(encounter) || !takes_part_in(actor, move))
        return false;
    if (move->kind != MOVE_MEET_WARPS && move->kind != MOVE_MEET_LANES)
        return is_cluster_wait(move);
    return takes_part_in(&encounter->actors[0], move) && takes_part_in(&encounter->actors[1], move);
}

/* Its count is 0 if the actor does not touch the address with this move. */
static struct access piece_at_address(const struct encounter *encounter, const struct actor *actor,
                                      const struct move *move) {
    if (move->kind != MOVE_ACCESS || !takes_part_in(actor, move) ||
        !(access_of_move(actor->script, move)->shape.lanes >> actor->lane & 1))
        return (struct access){0};
    struct access piece = access_of_lane(access_of_move(actor->script, move), actor->lane);
    struct range first = without_rank((struct range){piece.address, piece.address + piece.width});
    uint64_t nearest = piece.stride < 0 ? first.end - 1 : first.start;
    int64_t repetition = piece.stride ? (int64_t)(encounter->address - nearest) / piece.stride : 0;
    repetition = repetition < 0 ? 0 : repetition < piece.count ? repetition : piece.count - 1;
    uint64_t travel = (uint64_t)(repetition * piece.stride);
    piece.address += travel;
    piece.count = encounter->address - (first.start + travel) < piece.width;
    return piece;
}

bool touches_address(const struct encounter *encounter, const struct actor *actor,
                     const struct move *move) {
    return piece_at_address(encounter, actor, move).count;
}

static struct access racing_piece(const struct encounter *encounter, const struct actor *actor,
                                  const struct move *move) {
    return is_access_of(encounter, actor->script, move, actor->party)
               ? piece_at_address(encounter, actor, move)
               : (struct access){0};
}

void listen_to(const struct encounter *encounter, const struct launch_facts *facts,
               const struct script *script,
               bool (*listener)(void *context, const struct collision *collision), void *context) {
    struct range all = {0, UINT64_MAX};
    play_script(&(struct playback){facts, encounter->locations, script, encounter->pool,
                                   &(struct ranges){{&all, 1, 1}}, .listener = listener,
                                   .context = context});
}

/* Whether the collision's side is the actor's, which then knows its move. */
static bool claim(const struct encounter *encounter, struct actor *actor,
                  const struct collision *collision, size_t side) {
    if (collision->sides[side].block != actor->block ||
        collision->sides[side].thread != actor->thread)
        return false;
    FOR_EACH (move, actor->script->moves) {
        if (move->time != collision->sides[side].time)
            continue;
        actor->move = move;
        actor->piece = racing_piece(encounter, actor, move);
        if (actor->piece.count && actor->piece.usage == collision->sides[side].usage)
            return true;
    }
    return false;
}

static bool look_for_witness(void *context, const struct collision *collision) {
    struct encounter *encounter = context;
    for (unsigned leader = 0; collision->severity > SEVERITY_INFO && leader < 2; leader++) {
        if (claim(encounter, &encounter->actors[leader], collision, 0) &&
            claim(encounter, &encounter->actors[!leader], collision, 1)) {
            encounter->leader = leader;
            return false;
        }
    }
    return true;
}

/* All that orders the scene, and of its accesses only those that may be the witness's. */
static void add_bare_scene(struct script *bare, const struct encounter *encounter,
                           const struct script *script) {
    script_add_scene(bare, script->scenes.items[0].first_block);
    FOR_EACH (move, script->moves) {
        if (move->kind != MOVE_ACCESS)
            script_push(bare, *move);
        for (const struct actor *actor = encounter->actors; actor < encounter->actors + 2;
             actor++) {
            struct access piece =
                actor->script == script ? racing_piece(encounter, actor, move) : (struct access){0};
            if (piece.count)
                script_push_access(bare, *move, piece);
        }
    }
}

static size_t meetings_before(const struct encounter *encounter, const struct actor *actor) {
    size_t count = 0;
    for (const struct move *move = actor->script->moves.items; move < actor->move; move++)
        count += is_meeting(encounter, actor, move);
    return count;
}

/* At a cluster's barrier each thread has a move of its own, so meetings are matched by number. */
static void find_meetings(struct encounter *encounter) {
    size_t a = meetings_before(encounter, &encounter->actors[0]);
    size_t b = meetings_before(encounter, &encounter->actors[1]);
    for (struct actor *actor = encounter->actors; actor < encounter->actors + 2; actor++) {
        size_t count = 0;
        FOR_EACH (move, actor->script->moves) {
            if (!is_meeting(encounter, actor, move))
                continue;
            if (++count == (a < b ? a : b))
                actor->opener = move;
            if (count == (a < b ? b : a) + 1)
                actor->closer = move;
        }
    }
}

static struct actor actor_of(const struct launch_facts *facts, const struct side *side,
                             const struct script *script) {
    uint8_t rank = 0;
    while (rank + 1U < blocks_per_unit(facts) &&
           block_of_rank(&facts->launch->layout, script->scenes.items[0].first_block, rank) !=
               side->block)
        rank++;
    return (struct actor){script,
                          side->party,
                          side->block,
                          side->thread,
                          {rank, (uint8_t)(side->thread / RT_WARP_LANES % RT_BLOCK_WARPS)},
                          side->thread % RT_WARP_LANES};
}

bool find_encounter(struct encounter *encounter, const struct witness *witness,
                    const struct script *const scripts[2]) {
    if (!scripts[0]->scenes.count || !scripts[1]->scenes.count)
        return false;
    for (size_t i = 0; i < 2; i++)
        encounter->actors[i] = actor_of(encounter->facts, &witness->sides[i], scripts[i]);
    struct script bare = {0};
    for (size_t i = 0; i < (share_scene(encounter) ? 1U : 2U); i++)
        add_bare_scene(&bare, encounter, scripts[i]);
    encounter->leader = 2;
    listen_to(encounter, encounter->facts, &bare, look_for_witness, encounter);
    script_release(&bare);
    if (encounter->leader == 2)
        return false;
    find_meetings(encounter);
    return true;
}
