#include "analyzer/clocks/script.h"

void script_add_scene(struct script *script, uint32_t first_block) {
    PUSH(script->scenes) = (struct scene){first_block, script->moves.count, script->moves.count};
}

void script_push(struct script *script, struct move move) {
    if (is_script_full(script))
        return;
    PUSH(script->moves) = move;
    script->scenes.items[script->scenes.count - 1].end_move++;
}

void script_push_access(struct script *script, struct move move, struct access access) {
    if (is_script_full(script))
        return;
    move.access.index = (uint32_t)script->accesses.count;
    PUSH(script->accesses) = access;
    script_push(script, move);
}

void script_begin(struct script *script, uint32_t first_block) {
    script->moves.count = script->accesses.count = script->scenes.count = 0;
    script->now = 0;
    script_add_scene(script, first_block);
}

void script_add(struct script *script, struct move move) {
    move.time = ++script->now;
    script_push(script, move);
}

void script_add_access(struct script *script, struct move move, const struct access *access) {
    move.time = script->now;
    script_push_access(script, move, *access);
}

static bool is_wanted(const struct ranges *wanted, const struct access *access) {
    return !wanted || ranges_touch(wanted, without_rank(extent_of_access(access)));
}

static void append_access(struct script *script, struct move move, const struct access *access,
                          const struct ranges *wanted) {
    if (!is_wanted(wanted, access))
        return;
    if (!access->shape.offsets) {
        script_push_access(script, move, *access);
        return;
    }
    FOR_EACH_BIT (lane, access->shape.lanes) {
        struct access part = access_of_lane(access, lane);
        if (is_wanted(wanted, &part))
            script_push_access(script, move, part);
    }
}

void script_append(struct script *script, const struct script *from, const struct ranges *wanted) {
    script_add_scene(script, from->scenes.items[0].first_block);
    FOR_EACH (move, from->moves) {
        if (move->kind == MOVE_ACCESS)
            append_access(script, *move, access_of_move(from, move), wanted);
        else
            script_push(script, *move);
    }
}

void script_release(struct script *script) {
    RELEASE(script->moves);
    RELEASE(script->accesses);
    RELEASE(script->scenes);
}
