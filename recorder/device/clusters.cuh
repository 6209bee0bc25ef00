// Shared addresses, and the patches for a cluster's barrier and its peers' memory.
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

#endif
