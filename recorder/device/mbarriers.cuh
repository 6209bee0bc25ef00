// The patches for mbarriers. Before Hopper, a kernel that has one is not checked.
#ifndef RACETAPE_DEVICE_MBARRIERS_CUH
#define RACETAPE_DEVICE_MBARRIERS_CUH

#include "recorder/device/clusters.cuh"

DEVICE uint32_t mbarrier_argument(enum rt_mbarrier_action action, uint32_t value) {
    return (uint32_t)(rt_pack(action, RT_MBARRIER_ACTION) | rt_pack(value, RT_MBARRIER_VALUE));
}

// No callback tells an mbarrier's count, nor which phase a wait was for, and loads do not see its
// state. All that a patch can learn is this, and only in the mbarrier's own block.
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
    if (kind == SANITIZER_CUDA_BARRIER_INIT)
        record_ticketed(call, RT_EVENT_MBARRIER, mbarrier_argument(RT_MBARRIER_INIT, 0),
                        own_address(barrier));
    else if (kind == SANITIZER_CUDA_BARRIER_WAIT)
        record_mbarrier(call, barrier, RT_MBARRIER_WAIT, 0);
    else if (note_of(call) & SITE_ARRIVES)
        record_mbarrier(call, barrier, RT_MBARRIER_ARRIVE, count);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_track(void *callback_data, uint64_t pc, uint32_t barrier) {
    struct call call = call_of(callback_data, pc);
    if (call.lanes)
        record_mbarrier(call, barrier, RT_MBARRIER_TRACK_COPIES, !!(note_of(call) & SITE_ARRIVES));
    return SANITIZER_PATCH_SUCCESS;
}

#endif
