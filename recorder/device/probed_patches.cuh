// The patches that stand in for the ordinary ones in a recording with probes.
#ifndef RACETAPE_DEVICE_PROBED_PATCHES_CUH
#define RACETAPE_DEVICE_PROBED_PATCHES_CUH

#include "recorder/device/clusters.cuh"
#include "recorder/device/probes.cuh"

DEVICE struct prober prober_of(void *callback_data, struct call call) {
    return {call.slot->state, launch_tag_of(callback_data), __match_any_sync(call.lanes, call.site),
            call.site};
}

// `memory` is the address as a pointer. The API tells no operand of an atomic.
OUT_OF_LINE void probe_callback(void *callback_data, uint64_t pc, uint64_t address, uint32_t size,
                                uint32_t direction, const void *data, const void *memory) {
    struct call call = call_of(callback_data, pc);
    if (!call.lanes)
        return;
    struct prober prober = prober_of(callback_data, call);
    bool reads = direction & SANITIZER_MEMORY_DEVICE_FLAG_READ;
    bool writes = direction & SANITIZER_MEMORY_DEVICE_FLAG_WRITE;
    bool stores = __all_sync(prober.lanes, writes && !reads && data);
    bool is_access = (reads || writes) && !(direction & SANITIZER_MEMORY_DEVICE_FLAG_PREFETCH);
    probe_access(prober, prober.state->probes.tasks & (stores ? ~0U : PROBE_DELAY),
                 {is_access ? address : 0, size,
                  stores   ? data
                  : writes ? NULL
                           : memory});
    converge(call.lanes);
}

PATCH racetape_global_probed(void *callback_data, uint64_t pc, void *address, uint32_t size,
                             uint32_t direction, const void *data) {
    uint64_t packed = rt_pack((uint64_t)address, RT_SHAPE_ADDRESS);
    probe_callback(callback_data, pc, packed, size, direction, data, address);
    record_access(callback_data, pc, packed, size, direction, 0, data);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_shared_probed(void *callback_data, uint64_t pc, void *offset, uint32_t size,
                             uint32_t direction, const void *data) {
    uint32_t address = own_address((uint64_t)offset);
    probe_callback(callback_data, pc, address | rt_pack(1, RT_CELL_SHARED), size, direction, data,
                   __cvta_shared_to_generic((uint32_t)(uint64_t)offset));
    record_access(callback_data, pc, address, size, direction, RT_ACCESS_SHARED, data);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_remote_probed(void *callback_data, uint64_t pc, void *remote, uint32_t size,
                             uint32_t direction, const void *data) {
    uint32_t address = cluster_address((uint32_t)(uint64_t)remote);
    probe_callback(callback_data, pc, address | rt_pack(1, RT_CELL_SHARED), size, direction, data,
                   NULL);
    record_access(callback_data, pc, address, size, direction, RT_ACCESS_SHARED, data);
    return SANITIZER_PATCH_SUCCESS;
}

OUT_OF_LINE void probe_barrier(void *callback_data, uint64_t pc, uint32_t threads) {
    struct call call = call_of(callback_data, pc);
    if (!call.lanes)
        return;
    struct prober prober = prober_of(callback_data, call);
    if (__all_sync(prober.lanes, !threads))
        send_items(prober, PROBE_BARRIER, 0, 0);
    converge(call.lanes);
}

PATCH racetape_barrier_probed(void *callback_data, uint64_t pc, uint32_t id, uint32_t threads,
                              uint32_t) {
    probe_barrier(callback_data, pc, threads);
    record_barrier(callback_data, pc, id, threads);
    return SANITIZER_PATCH_SUCCESS;
}

#endif
