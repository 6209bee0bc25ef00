/* Follows the phases of a unit's mbarriers, in the order of the tickets. A phase is ended only when
 * the next use shows that it must have. That keeps it open for every transfer before a wait,
 * and ends it even if its bytes came by a copy that is not recorded. */
#include "analyzer/clocks/trace_builder.h"

/* An mbarrier's sync objects. */
enum {
    LAST_EVEN_PHASE,
    LAST_ODD_PHASE,
    ALL_ARRIVALS,
};

/* With this count, a phase ends when a use has seen the next one. */
#define UNKNOWN_COUNT UINT32_MAX

struct mbarrier {
    uint32_t expected, pending; /* Arrivals. */
    int64_t pending_bytes;
    bool expects_unknown_bytes;
    uint8_t parity; /* Of the phase that is open. */
    bool has_unknown_parity;
};

static const struct mbarrier unknown = {UNKNOWN_COUNT, UNKNOWN_COUNT, .has_unknown_parity = true};

struct use {
    struct linear_trace *trace;
    struct warp_id issuer;
    uint32_t lanes;
    enum rt_mbarrier_action action;
    uint32_t value;
    uint32_t open_phase; /* As RT_MBARRIER_OPEN_PHASE. */
    enum ordering ordering;
    bool is_remote;
    struct mbarrier *mbarrier;
    uint32_t index;
};

uint32_t arrivals_of_mbarrier(uint32_t index) {
    return FIRST_MBARRIER_OBJECT + index * OBJECTS_PER_MBARRIER + ALL_ARRIVALS;
}

uint64_t name_of_object(const struct trace_builder *builder, uint32_t object) {
    uint32_t place = object - FIRST_MBARRIER_OBJECT;
    if (object < FIRST_MBARRIER_OBJECT || place / OBJECTS_PER_MBARRIER >= builder->mbarriers.count)
        return object;
    uint64_t kind = 1 + place % OBJECTS_PER_MBARRIER;
    return kind << 32 | builder->mbarrier_addresses.items[place / OBJECTS_PER_MBARRIER];
}

/* Such a phase can end while some of its bytes are still on their way. */
static bool expects_too_few_bytes(const struct mbarrier *mbarrier) {
    return mbarrier->pending_bytes < 0 && !mbarrier->expects_unknown_bytes;
}

static void push(const struct use *use, enum op_kind kind, uint32_t lanes, uint32_t object) {
    uint32_t arrivals = arrivals_of_mbarrier(use->index);
    struct op op = {(uint8_t)kind,
                    use->issuer,
                    BY_COPIES,
                    lanes,
                    .object = arrivals - ALL_ARRIVALS + object,
                    .arrivals = arrivals,
                    .mbarrier = use->index,
                    .ordering = (uint8_t)use->ordering,
                    .is_remote = use->is_remote};
    if (kind == OP_RELEASE && op.ordering == ORDERING_BLOCK && !op.is_remote)
        op.ordering = ORDERING_FULL;
    op.lacks_bytes = kind == OP_END_PHASE && expects_too_few_bytes(use->mbarrier);
    push_next_op(use->trace, op);
}

static void end_phase_if_all_arrived(const struct use *use) {
    struct mbarrier *mbarrier = use->mbarrier;
    if (mbarrier->pending)
        return;
    push(use, OP_END_PHASE, 0, mbarrier->parity);
    /* Without a count, bytes may have been expected before the next phase was seen to be open. */
    bool carries = mbarrier->expected == UNKNOWN_COUNT && mbarrier->pending_bytes > 0;
    *mbarrier =
        (struct mbarrier){mbarrier->expected, mbarrier->expected,
                          carries ? mbarrier->pending_bytes : 0, .parity = mbarrier->parity ^ 1};
}

static void learn_parity(struct mbarrier *mbarrier, uint32_t parity) {
    mbarrier->parity = mbarrier->has_unknown_parity ? parity % 2 : mbarrier->parity;
    mbarrier->has_unknown_parity = false;
}

static void see_next_phase(const struct use *use) {
    if (use->mbarrier->expected == UNKNOWN_COUNT)
        use->mbarrier->pending = 0;
    end_phase_if_all_arrived(use);
}

static uint32_t minus(uint32_t count, uint32_t less) {
    return count > less ? count - less : 0;
}

/* The lanes of one instruction may fill several phases. */
static void arrive(const struct use *use, enum op_kind kind) {
    struct mbarrier *mbarrier = use->mbarrier;
    uint32_t lanes = 0;
    if (use->open_phase)
        learn_parity(mbarrier, use->open_phase - 1);
    if (use->open_phase == 1U + !mbarrier->parity)
        see_next_phase(use);
    FOR_EACH_BIT (lane, use->lanes) {
        if (lanes && !mbarrier->pending) {
            push(use, kind, lanes, ALL_ARRIVALS);
            lanes = 0;
        }
        end_phase_if_all_arrived(use);
        lanes |= 1U << lane;
        mbarrier->pending = minus(mbarrier->pending, use->value);
        if (use->action == RT_MBARRIER_DROP)
            mbarrier->expected = minus(mbarrier->expected, use->value);
    }
    push(use, kind, lanes, ALL_ARRIVALS);
}

static void end_wait(const struct use *use, uint32_t parity) {
    learn_parity(use->mbarrier, parity);
    if (parity >= RT_UNKNOWN_PARITY || parity == use->mbarrier->parity)
        see_next_phase(use);
    push(use, OP_ACQUIRE, use->lanes,
         parity < RT_UNKNOWN_PARITY ? parity : use->mbarrier->parity ^ 1U);
}

/* False if the action is unknown. */
static bool act(const struct use *use) {
    struct mbarrier *mbarrier = use->mbarrier;
    int64_t bytes = (int64_t)use->value * __builtin_popcount(use->lanes);
    switch (use->action) {
    case RT_MBARRIER_INIT:
        *mbarrier = use->value ? (struct mbarrier){use->value, use->value} : unknown;
        return true;
    case RT_MBARRIER_ARRIVE:
    case RT_MBARRIER_DROP:
    case RT_MBARRIER_TRACK_COPIES:
        arrive(use, use->action == RT_MBARRIER_TRACK_COPIES ? OP_RELEASE_ASYNC : OP_RELEASE);
        return true;
    case RT_MBARRIER_EXPECT:
        end_phase_if_all_arrived(use);
        mbarrier->pending_bytes += bytes;
        mbarrier->expects_unknown_bytes |= !bytes;
        return true;
    case RT_MBARRIER_TRANSFER:
        mbarrier->pending_bytes -= bytes;
        push(use, OP_RELEASE, use->lanes, ALL_ARRIVALS);
        return true;
    case RT_MBARRIER_WAIT:
        end_wait(use, use->value);
        return true;
    case RT_MBARRIER_INVALIDATE:
        return true;
    default:
        return false;
    }
}

void take_mbarrier_event(struct trace_builder *builder, struct warp_id issuer,
                         const struct rt_event *event, enum ordering ordering, uint32_t *index) {
    struct use use = {&builder->trace,
                      issuer,
                      event->shape.lanes,
                      (enum rt_mbarrier_action)rt_unpack(event->argument, RT_MBARRIER_ACTION),
                      (uint32_t)rt_unpack(event->argument, RT_MBARRIER_VALUE),
                      (uint32_t)rt_unpack(event->operands[1], RT_MBARRIER_OPEN_PHASE),
                      ordering};
    uint64_t address = with_rank(builder, issuer,
                                 SHARED_BASE + rt_unpack(event->operands[1], RT_MBARRIER_ADDRESS));
    use.is_remote = rt_unpack(address, RT_SHARED_PEER) != issuer.rank;
    bool is_new = !map_get(&builder->mbarrier_index, address);
    /* An initialisation without a count only starts a known mbarrier anew. */
    if (is_new && use.action == RT_MBARRIER_INIT && !use.value)
        return;
    if (is_new && builder->mbarriers.count == MAX_MBARRIERS) {
        builder->is_inconsistent = true;
        return;
    }
    use.mbarrier = ITEM_OF(builder->mbarriers, builder->mbarrier_index, address);
    use.index = (uint32_t)(use.mbarrier - builder->mbarriers.items);
    if (is_new) {
        *use.mbarrier = unknown;
        PUSH(builder->mbarrier_addresses) = (uint32_t)address;
    }
    if (use.action == RT_MBARRIER_TRANSFER) {
        *index = use.index;
        use.ordering = is_closed_code(builder->facts) ? ORDERING_FULL : ORDERING_ISSUE;
        use.is_remote = false;
    }
    builder->is_inconsistent |= !act(&use);
}
