/* A phase is ended only when the next use shows that it must have. That keeps it open for the
 * accesses of its last transfer, and ends it even if its bytes came by a copy that is not recorded.
 */
#include "analyzer/clocks/mbarriers.h"

/* An mbarrier's slots. */
enum {
    LAST_EVEN_PHASE,
    LAST_ODD_PHASE,
    ALL_SO_FAR,
    SLOT_COUNT,
};

/* In the place of a count. Then a phase ends when a use has seen the next one. */
#define UNTOLD UINT32_MAX

static const struct mbarrier untold = {UNTOLD, UNTOLD, .is_unseen = true};

struct user {
    struct script *script;
    const struct mbarrier_use *use;
    struct mbarrier *mbarrier;
    uint32_t index;
};

static uint32_t slot_of(const struct user *user, uint32_t which) {
    return FIRST_MBARRIER_SLOT + user->index * SLOT_COUNT + which;
}

static void add_move(const struct user *user, enum move_kind kind, uint32_t lanes, uint32_t slot) {
    script_add(user->script,
               (struct move){(uint8_t)kind, user->use->place, lanes, .slot = slot_of(user, slot),
                             .open_slot = slot_of(user, ALL_SO_FAR), .mbarrier = user->index});
}

static void end_phase_if_all_arrived(const struct user *user) {
    struct mbarrier *mbarrier = user->mbarrier;
    if (mbarrier->pending)
        return;
    add_move(user, MOVE_END_PHASE, 0, mbarrier->parity);
    *mbarrier =
        (struct mbarrier){mbarrier->expected, mbarrier->expected, .parity = mbarrier->parity ^ 1};
}

static void align(struct mbarrier *mbarrier, uint32_t parity) {
    mbarrier->parity = mbarrier->is_unseen ? parity % 2 : mbarrier->parity;
    mbarrier->is_unseen = false;
}

static void see_next_phase(const struct user *user) {
    if (user->mbarrier->expected == UNTOLD)
        user->mbarrier->pending = 0;
    end_phase_if_all_arrived(user);
}

static uint32_t minus(uint32_t count, uint32_t less) {
    return count > less ? count - less : 0;
}

/* The lanes of one instruction may fill several phases. */
static void arrive(const struct user *user, enum move_kind kind) {
    struct mbarrier *mbarrier = user->mbarrier;
    uint32_t lanes = 0;
    if (user->use->open_phase)
        align(mbarrier, user->use->open_phase - 1);
    if (user->use->open_phase == 1U + !mbarrier->parity)
        see_next_phase(user);
    FOR_EACH_BIT (lane, user->use->lanes) {
        if (lanes && !mbarrier->pending) {
            add_move(user, kind, lanes, ALL_SO_FAR);
            lanes = 0;
        }
        end_phase_if_all_arrived(user);
        lanes |= 1U << lane;
        mbarrier->pending = minus(mbarrier->pending, user->use->value);
        if (user->use->action == RT_MBARRIER_DROP)
            mbarrier->expected = minus(mbarrier->expected, user->use->value);
    }
    add_move(user, kind, lanes, ALL_SO_FAR);
}

static void pass(const struct user *user, uint32_t parity) {
    align(user->mbarrier, parity);
    if (parity >= RT_UNKNOWN_PARITY || parity == user->mbarrier->parity)
        see_next_phase(user);
    add_move(user, MOVE_TAKE, user->use->lanes,
             parity < RT_UNKNOWN_PARITY ? parity : user->mbarrier->parity ^ 1U);
}

static bool act(const struct user *user) {
    const struct mbarrier_use *use = user->use;
    struct mbarrier *mbarrier = user->mbarrier;
    int64_t bytes = (int64_t)use->value * __builtin_popcount(use->lanes);
    switch (use->action) {
    case RT_MBARRIER_INIT:
        *mbarrier = use->value ? (struct mbarrier){use->value, use->value} : untold;
        return true;
    case RT_MBARRIER_ARRIVE:
    case RT_MBARRIER_DROP:
        arrive(user, MOVE_GIVE);
        return true;
    case RT_MBARRIER_TRACK_COPIES:
        arrive(user, MOVE_GIVE_COPIES);
        return true;
    case RT_MBARRIER_EXPECT:
        end_phase_if_all_arrived(user);
        mbarrier->pending_bytes += bytes;
        mbarrier->expects_unknown_bytes |= !bytes;
        return true;
    case RT_MBARRIER_TRANSFER:
        if (bytes && !mbarrier->pending_bytes && !mbarrier->expects_unknown_bytes)
            end_phase_if_all_arrived(user);
        mbarrier->pending_bytes -= bytes;
        add_move(user, MOVE_GIVE, use->lanes, ALL_SO_FAR);
        return true;
    case RT_MBARRIER_WAIT:
        pass(user, use->value);
        return true;
    default:
        return false;
    }
}

/* An initialisation without a count only starts a known mbarrier anew. */
bool mbarriers_use(struct mbarriers *mbarriers, struct script *script,
                   const struct mbarrier_use *use, uint32_t *index) {
    bool is_new = !map_get(&mbarriers->index, use->address);
    if (is_new && use->action == RT_MBARRIER_INIT && !use->value)
        return true;
    if (is_new && mbarriers->list.count == MAX_MBARRIERS)
        return false;
    struct mbarrier *mbarrier = ITEM_OF(mbarriers->list, mbarriers->index, use->address);
    if (is_new)
        *mbarrier = untold;
    *index = (uint32_t)(mbarrier - mbarriers->list.items);
    return act(&(struct user){script, use, mbarrier, *index});
}

void mbarriers_release(struct mbarriers *mbarriers) {
    RELEASE(mbarriers->list);
    map_release(&mbarriers->index);
}
