// Finds the calling warp's slot and keeps diverged parts of the warp out of each other's way.
//
// The hardware's warp number is only a hint, since preemption may change it: a slot names its
// owner, and a warp that has moved searches for its own.
#ifndef RACETAPE_DEVICE_SLOTS_CUH
#define RACETAPE_DEVICE_SLOTS_CUH

#include "recorder/abi/state.h"
#include "recorder/device/warp.h"

enum {
    LOCK_WAIT_NS = 40,
};

// A launch that the host did not announce has no data. And after the patch for a generic access has
// returned, the Sanitizer API may call that of another space with whatever is left in the
// registers; the low half of the data is then the zero that the first one returned.
DEVICE bool is_valid(void *callback_data) {
    return rt_unpack((uint64_t)callback_data, CALLBACK_GENUINE);
}

DEVICE struct device_state *state_of(void *callback_data) {
    return (struct device_state *)__cvta_global_to_generic(state_address((uint64_t)callback_data));
}

DEVICE uint32_t serial_of(void *callback_data) {
    return (uint32_t)rt_unpack((uint64_t)callback_data, CALLBACK_SERIAL);
}

DEVICE uint64_t launch_tag_of(void *callback_data) {
    return rt_pack(serial_of(callback_data), RING_PACKET_SERIAL) |
           rt_pack(own_grid(), RING_PACKET_GRID);
}

#define OWNER_WARP 24, 5

// Always above MAX_SM.
DEVICE uint64_t owner_tag(void *callback_data) {
    uint32_t launch = (serial_of(callback_data) + (own_grid() << 12)) & 0xffffff;
    return ~(own_block() << 29 | rt_pack(own_warp(), OWNER_WARP) | launch);
}

DEVICE struct warp_slot *slots_of(struct device_state *state) {
    return (struct warp_slot *)((char *)state + SLOTS_OFFSET);
}

DEVICE uint32_t own_sm(void) {
    uint32_t sm;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
    return sm;
}

DEVICE uint32_t home_slot(const struct device_state *state) {
    uint32_t warp;
    asm volatile("mov.u32 %0, %%warpid;" : "=r"(warp));
    return min(own_sm() * state->warps_per_sm + warp, state->slot_count - 1);
}

DEVICE uint32_t next_slot(const struct device_state *state, uint32_t index) {
    return index + 1 == state->slot_count ? 0 : index + 1;
}

// Called by one lane, as is release_slot.
DEVICE struct warp_slot *claim_slot(struct device_state *state, uint64_t name) {
    struct warp_slot *slots = slots_of(state);
    uint32_t home = home_slot(state);
    uint32_t index = home;
    uint64_t vacant = own_sm();
    for (;;) {
        uint64_t found = atomicCAS((unsigned long long *)&slots[index].owner, vacant, name);
        if (found == vacant)
            break;
        if (found <= MAX_SM)
            vacant = found;
        else
            index = next_slot(state, index);
    }
    if (vacant != own_sm())
        __threadfence(); // This multiprocessor's cache may hold an older state of the slot.
    slots[home].last_used = index;
    slots[home].without_slot = 0;
    return &slots[index];
}

DEVICE void release_slot(struct warp_slot *slot) {
    asm volatile("st.release.gpu.u64 [%0], %1;" ::"l"(&slot->owner), "l"((uint64_t)own_sm())
                 : "memory");
}

// NULL for a warp without one: it is outside the sample of blocks, or its start was not seen, and
// its launch will be known to be incomplete.
DEVICE struct warp_slot *find_slot(struct device_state *state, uint64_t name) {
    struct warp_slot *slots = slots_of(state);
    uint32_t home = home_slot(state);
    if (slots[home].owner == name)
        return &slots[home];
    if (slots[home].without_slot == name)
        return NULL;
    uint32_t index = slots[home].last_used;
    for (uint32_t tried = 0; *(volatile uint64_t *)&slots[index].owner != name; tried++) {
        if (tried == state->slot_count) {
            slots[home].without_slot = name;
            return NULL;
        }
        index = next_slot(state, index);
    }
    slots[home].last_used = index;
    return &slots[index];
}

DEVICE struct warp_slot *own_slot(void *callback_data) {
    return find_slot(state_of(callback_data), owner_tag(callback_data));
}

// True if it took the lock, which a converged warp does without.
DEVICE bool enter_slot(struct warp_slot *slot, uint32_t lanes) {
    if (__all_sync(lanes, slot->live_lanes == lanes))
        return false;
    if (is_leader(lanes)) {
        while (atomicCAS_block(&slot->lock, 0, 1) != 0)
            __nanosleep(LOCK_WAIT_NS);
        __threadfence_block();
    }
    converge(lanes);
    return true;
}

DEVICE void leave_slot(struct warp_slot *slot, uint32_t lanes, bool locked) {
    converge(lanes);
    if (locked && is_leader(lanes)) {
        __threadfence_block();
        atomicExch_block(&slot->lock, 0);
    }
    converge(lanes);
}

#endif
