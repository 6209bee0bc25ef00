#include "analyzer/clocks/linear_trace.h"

bool reads_foreign_flag(const struct linear_trace *trace) {
    struct map published = {0};
    FOR_EACH (unit, trace->units)
        FOR_EACH_OP (op, trace, unit)
            if (op->kind == OP_PUBLISH)
                map_put(&published, op->flag.address, 1);
    bool reads = false;
    FOR_EACH (unit, trace->units)
        FOR_EACH_OP (op, trace, unit)
            reads |= op->kind == OP_OBSERVE && op->flag.address < SHARED_BASE &&
                     !map_get(&published, op->flag.address);
    map_release(&published);
    return reads;
}

void push_unit(struct linear_trace *trace, uint32_t first_block) {
    PUSH(trace->units) = (struct unit_trace){first_block, trace->ops.count, trace->ops.count};
}

void push_op(struct linear_trace *trace, struct op op) {
    assert(trace->units.count);
    if (is_full(trace))
        return;
    PUSH(trace->ops) = op;
    trace->units.items[trace->units.count - 1].end_op++;
}

void push_access(struct linear_trace *trace, struct op op, struct access access) {
    if (is_full(trace))
        return;
    op.access.index = (uint32_t)trace->accesses.count;
    op.access.usage = access.usage;
    PUSH(trace->accesses) = access;
    push_op(trace, op);
}

void push_next_op(struct linear_trace *trace, struct op op) {
    op.time = ++trace->now;
    push_op(trace, op);
}

/* To a part of one lane, those after it for as long as each begins where the last one ends. */
static void add_adjacent_lanes(struct access *part, const struct access *access) {
    for (unsigned lane = (unsigned)__builtin_ctz(part->shape.lanes) + 1;
         lane < RT_WARP_LANES && (access->shape.lanes >> lane & 1) &&
         range_of_lane(access, lane, 0).start == range_of_lane(part, lane - 1, 0).end;
         lane++) {
        part->shape.lanes |= 1U << lane;
        part->shape.lane_stride = (int32_t)part->width;
        part->shape.highest += part->width;
    }
}

static void append_access(struct linear_trace *trace, struct op op, const struct access *access,
                          const struct ranges *wanted) {
    if (!is_wanted(wanted, extent_of_access(access)))
        return;
    if (!access->shape.offsets) {
        push_access(trace, op, *access);
        return;
    }
    for (uint32_t rest = access->shape.lanes; rest;) {
        struct access part = access_of_lane(access, (unsigned)__builtin_ctz(rest));
        if (wanted)
            add_adjacent_lanes(&part, access);
        rest &= ~part.shape.lanes;
        if (is_wanted(wanted, extent_of_access(&part)))
            push_access(trace, op, part);
    }
}

void drop_unwanted_accesses(struct linear_trace *trace, const struct ranges *wanted) {
    assert(trace->units.count == 1);
    KEEP_IF(op, trace->ops,
            op->kind != OP_ACCESS || is_wanted(wanted, extent_of_access(access_of(trace, op))));
    trace->units.items->end_op = trace->ops.count;
}

void append_unit(struct linear_trace *trace, const struct linear_trace *from,
                 const struct ranges *wanted) {
    assert(from->units.count == 1);
    RESERVE(trace->ops, trace->ops.count + from->ops.count);
    push_unit(trace, from->units.items[0].first_block);
    trace->units.items[trace->units.count - 1].accessors = from->units.items[0].accessors;
    trace->units.items[trace->units.count - 1].role = from->units.items[0].role;
    FOR_EACH (op, from->ops) {
        if (op->kind == OP_ACCESS)
            append_access(trace, *op, access_of(from, op), wanted);
        else
            push_op(trace, *op);
    }
}

void linear_trace_release(struct linear_trace *trace) {
    RELEASE(trace->ops);
    RELEASE(trace->accesses);
    RELEASE(trace->units);
}
