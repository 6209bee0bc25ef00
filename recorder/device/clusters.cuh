// The patches for a cluster's barrier, for its peers' shared memory, and for mbarriers.
#ifndef RACETAPE_DEVICE_CLUSTERS_CUH
#define RACETAPE_DEVICE_CLUSTERS_CUH

#include "recorder/device/events.cuh"

// A shared address in machine code has its block's rank where the trace has RT_SHARED_PEER.
#define ADDRESS_RANK 24, 8

#if __CUDA_ARCH__ >= 900
#define FROM_HOPPER_ON(...) asm volatile(__VA_ARGS__)
#else
#define FROM_HOPPER_ON(...)
#endif

DEVICE uint32_t own_rank(void) {
    uint32_t rank = 0;
    FROM_HOPPER_ON("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
    return rank;
}

DEVICE uint32_t address_in_block(uint32_t address, uint32_t rank) {
    return (uint32_t)(rt_unpack(address, RT_SHARED_OFFSET) |
                      rt_pack(rank == own_rank() ? 0 : rank + 1, RT_SHARED_PEER));
}

DEVICE uint32_t cluster_address(uint32_t address) {
    return address_in_block(address, (uint32_t)rt_unpack(address, ADDRESS_RANK));
}

DEVICE uint32_t own_address(uint64_t address) {
    return (uint32_t)rt_unpack(address, RT_SHARED_OFFSET);
}

OUT_OF_LINE void record_cluster_barrier(struct call call, enum rt_event_kind kind) {
    at_site(call, [=] { record_ticketed(call, kind, 0, 0); });
}

PATCH racetape_cluster_arrive(void *callback_data, uint64_t pc) {
    record_cluster_barrier(call_of(callback_data, pc), RT_EVENT_CLUSTER_ARRIVE);
    return SANITIZER_PATCH_SUCCESS;
}

// It is called after the wait.
PATCH racetape_cluster_wait(void *callback_data, uint64_t pc) {
    record_cluster_barrier(call_of(callback_data, pc), RT_EVENT_CLUSTER_WAIT);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_remote(void *callback_data, uint64_t pc, void *address, uint32_t size,
                      uint32_t direction, const void *data) {
    record_access(callback_data, pc, cluster_address((uint32_t)(uint64_t)address), size, direction,
                  RT_ACCESS_SHARED, data);
    return SANITIZER_PATCH_SUCCESS;
}

// Before Hopper, a kernel that has an mbarrier is not checked.

DEVICE uint32_t mbarrier_argument(enum rt_mbarrier_action action, uint32_t value) {
    return (uint32_t)(rt_pack(action, RT_MBARRIER_ACTION) | rt_pack(value, RT_MBARRIER_VALUE));
}

// No callback tells an mbarrier's count, nor which phase a wait was for, and loads do not see its
// state. All that a patch can find out is this, and only in the mbarrier's own block.
DEVICE uint32_t parity_of_last_phase(uint32_t barrier) {
    uint32_t is_odd = 0;
    FROM_HOPPER_ON("{ .reg .pred ended; mbarrier.test_wait.parity.shared.b64 ended, [%1], 1;"
                   "selp.u32 %0, 1, 0, ended; }"
                   : "=r"(is_odd)
                   : "r"(barrier));
    return is_odd;
}

OUT_OF_LINE void record_mbarrier(struct call call, uint32_t barrier, enum rt_mbarrier_action action,
                                 uint32_t count) {
    at_site(call, [=] {
        bool is_own = rt_unpack(barrier, ADDRESS_RANK) == own_rank();
        uint32_t ended = is_own ? parity_of_last_phase(barrier) : (uint32_t)RT_UNKNOWN_PARITY;
        bool waits = action == RT_MBARRIER_WAIT;
        uint64_t open = rt_pack(is_own && !waits ? 1 + !ended : 0, RT_MBARRIER_OPEN_PHASE);
        uint32_t bytes = annotation_of(call) & SITE_COUNTS_BYTES
                             ? find_annotation(call.slot->table, EXPECTED_BYTES, call.site)
                             : 0;
        if (__any_sync(call.lanes, bytes))
            record_ticketed(call, bytes ? RT_EVENT_MBARRIER : RT_EVENT_ACCESS,
                            mbarrier_argument(RT_MBARRIER_EXPECT, bytes),
                            cluster_address(barrier) | open);
        record_ticketed(call, RT_EVENT_MBARRIER, mbarrier_argument(action, waits ? ended : count),
                        cluster_address(barrier) | open);
    });
}

// It is called for a wait once that has succeeded. It is also called for lanes that skip an
// initialisation, with any address, and for an arrival that only stands for racetape_track.
PATCH racetape_mbarrier(void *callback_data, uint64_t pc, void *address, uint32_t kind,
                        uint32_t count) {
    uint32_t barrier = (uint32_t)(uint64_t)address;
    struct call call = call_of(callback_data, pc);
    if (!call.lanes || !call.slot->table)
        return SANITIZER_PATCH_SUCCESS;
    call.lanes = __match_any_sync(call.lanes, call.site);
    if (kind == SANITIZER_CUDA_BARRIER_INIT || kind == SANITIZER_CUDA_BARRIER_INVALIDATE)
        record_ticketed(
            call, RT_EVENT_MBARRIER,
            mbarrier_argument(
                kind == SANITIZER_CUDA_BARRIER_INIT ? RT_MBARRIER_INIT : RT_MBARRIER_INVALIDATE, 0),
            own_address(barrier));
    else if (kind == SANITIZER_CUDA_BARRIER_WAIT)
        record_mbarrier(call, barrier, RT_MBARRIER_WAIT, 0);
    else if (annotation_of(call) & SITE_ARRIVES)
        record_mbarrier(call, barrier, RT_MBARRIER_ARRIVE, count);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_track(void *callback_data, uint64_t pc, uint32_t barrier) {
    struct call call = call_of(callback_data, pc);
    if (call.lanes)
        record_mbarrier(call, barrier, RT_MBARRIER_TRACK_COPIES,
                        !!(annotation_of(call) & SITE_ARRIVES));
    return SANITIZER_PATCH_SUCCESS;
}

#endif
