#include "analyzer/sync/script.h"

static void begin_scene(struct script *script, uint32_t first_block) {
    PUSH(script->scenes) = (struct scene){first_block, script->moves.count, script->moves.count};
}

static void push_move(struct script *script, struct move move) {
    PUSH(script->moves) = move;
    script->scenes.items[script->scenes.count - 1].end_move++;
}

static void push_access(struct script *script, struct move move, struct access access) {
    move.access.index = (uint32_t)script->accesses.count;
    PUSH(script->accesses) = access;
    push_move(script, move);
}

void script_begin(struct script *script, uint32_t first_block) {
    script->moves.count = script->accesses.count = script->scenes.count = 0;
    script->now = 0;
    begin_scene(script, first_block);
}

void script_add(struct script *script, struct move move) {
    move.time = ++script->now;
    push_move(script, move);
}

void script_add_access(struct script *script, struct move move, const struct access *access) {
    move.time = script->now;
    push_access(script, move, *access);
}

static bool is_wanted(const struct ranges *wanted, const struct access *access) {
    return !wanted || ranges_touch(wanted, without_rank(extent_of_access(access)));
}

static void append_access(struct script *script, struct move move, const struct access *access,
                          const struct ranges *wanted) {
    if (!is_wanted(wanted, access))
        return;
    if (!access->shape.offsets) {
        push_access(script, move, *access);
        return;
    }
    FOR_EACH_BIT (lane, access->shape.lanes) {
        struct access part = access_of_lane(access, lane);
        if (is_wanted(wanted, &part))
            push_access(script, move, part);
    }
}

void script_append(struct script *script, const struct script *from, const struct ranges *wanted) {
    begin_scene(script, from->scenes.items[0].first_block);
    FOR_EACH (move, from->moves) {
        if (move->kind == MOVE_ACCESS)
            append_access(script, *move, &from->accesses.items[move->access.index], wanted);
        else
            push_move(script, *move);
    }
}

void script_release(struct script *script) {
    RELEASE(script->moves);
    RELEASE(script->accesses);
    RELEASE(script->scenes);
}
