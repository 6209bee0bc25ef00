#include "analyzer/clocks/linear_trace.h"

#include "analyzer/base/parallel.h"

bool reads_foreign_flag(const struct linear_trace *trace) {
    struct map published = {0};
    FOR_EACH (op, trace->ops)
        if (op->kind == OP_PUBLISH)
            map_put(&published, op->flag.address, 1);
    bool reads = false;
    FOR_EACH (op, trace->ops)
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

static void append_access(struct linear_trace *trace, struct op op, const struct access *access,
                          const struct ranges *wanted) {
    if (!is_wanted(wanted, extent_of_access(access)))
        return;
    if (!access->shape.offsets) {
        push_access(trace, op, *access);
        return;
    }
    FOR_EACH_BIT (lane, access->shape.lanes) {
        struct access part = access_of_lane(access, lane);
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

struct move {
    struct linear_trace *to, *from;
    const struct unit_trace *places;
    size_t *first_accesses;
};

static void move_unit(void *context, unsigned worker, size_t index) {
    (void)worker;
    const struct move *move = context;
    struct linear_trace *from = &move->from[index];
    struct op *to = &move->to->ops.items[move->places[index].first_op];
    FOR_EACH (op, from->ops) {
        if (op->kind == OP_ACCESS) {
            const struct access *access = access_of(from, op);
            op->access.index += (uint32_t)move->first_accesses[index];
            move->to->accesses.items[op->access.index] = *access;
        }
        *to++ = *op;
    }
    linear_trace_release(from);
}

void move_units(struct linear_trace *trace, struct unit_traces *units, unsigned threads) {
    size_t count = units->list.count;
    size_t *first_accesses = uninitialised(count, sizeof *first_accesses);
    size_t ops = trace->ops.count;
    size_t accesses = trace->accesses.count;
    for (size_t i = 0; i < count; i++) {
        const struct linear_trace *from = &units->list.items[i];
        assert(from->units.count == 1);
        struct unit_trace unit = from->units.items[0];
        unit.first_op = ops;
        unit.end_op = ops += from->ops.count;
        PUSH(trace->units) = unit;
        first_accesses[i] = accesses;
        accesses += from->accesses.count;
    }
    RESERVE(trace->ops, ops);
    RESERVE(trace->accesses, accesses);
    trace->ops.count = ops;
    trace->accesses.count = accesses;
    if (count)
        run_parallel(threads, count, move_unit,
                     &(struct move){trace, units->list.items,
                                    trace->units.items + trace->units.count - count,
                                    first_accesses});
    discard(first_accesses);
    RELEASE(units->list);
}
