// The functions that the Sanitizer API calls from patched kernels, before each instruction.
//
// Patches get few registers, and a warp-wide operation is much cheaper with a constant mask. So a
// whole warp takes a short inlined path, and everything else is kept out of line.
#include "recorder/device/publish.cuh"
#include "recorder/device/slots.cuh"

#include <sanitizer_patching.h>

#define PATCH extern "C" __device__ __noinline__ SanitizerPatchResult
#define OUT_OF_LINE static __device__ __noinline__
#define WHOLE_WARP 0xffffffffU

enum {
    // Above these bits, a shared address names its block within the cluster.
    SHARED_OFFSET_MASK = 0xffffff,
};

DEVICE bool addresses_ascend(uint32_t lanes, uint64_t address) {
    uint32_t below = lanes & ((1U << own_lane()) - 1);
    uint64_t previous = value_of_lane(lanes, address, below ? 31 - __clz(below) : own_lane());
    return __all_sync(lanes, !below || previous < address);
}

DEVICE uint64_t same_value_flag(uint32_t lanes, uint64_t key, uint64_t address, const void *data) {
    if (rt_unpack(key, RT_SHAPE_FLAGS) & RT_ACCESS_READ || !data ||
        addresses_ascend(lanes, address))
        return 0;
    unsigned peer = first_lane(__match_any_sync(lanes, (uint32_t)address));
    if (__all_sync(lanes, peer == own_lane()))
        return 0;
    uint32_t size = lane_count((uint32_t)rt_unpack(key, RT_SHAPE_BYTES));
    bool same = true;
#pragma unroll 1
    for (uint32_t i = 0; i < size; i += 4) {
        uint32_t word = size == 1   ? *(const uint8_t *)data
                        : size == 2 ? *(const uint16_t *)data
                                    : ((const uint32_t *)data)[i / 4];
        same &= __shfl_sync(lanes, word, (int)peer) == word;
    }
    return __all_sync(lanes, same) ? rt_pack(RT_ACCESS_SAME_VALUE, RT_SHAPE_FLAGS) : 0;
}

// The lanes that run the same instruction as the first one, within reach of its address.
DEVICE uint32_t next_group(uint32_t lanes, uint32_t site, uint64_t address) {
    uint32_t first_site = __shfl_sync(lanes, site, (int)first_lane(lanes));
    return __ballot_sync(lanes, site == first_site) & lanes_in_reach(lanes, address);
}

OUT_OF_LINE void flush_whole_warp(struct warp_slot *slot, void *callback_data, bool last) {
    encoder_flush(&slot->encoder, &state_of(callback_data)->ring, WHOLE_WARP, last);
    if (last && leads(WHOLE_WARP))
        release_slot(slot);
}

OUT_OF_LINE void record_parted_access(void *callback_data, uint32_t lanes, uint64_t key,
                                      uint64_t address, const void *data) {
    struct device_state *state = state_of(callback_data);
    struct warp_slot *slot = find_slot(state, own_name(callback_data));
    if (!slot)
        return;
    bool locked = enter_slot(slot, lanes);
    for (uint32_t rest = lanes; rest;) {
        uint32_t group = 0;
        if (rest >> own_lane() & 1)
            group = next_group(rest, (uint32_t)key, address);
        group = __shfl_sync(lanes, group, (int)first_lane(rest));
        if (group >> own_lane() & 1)
            encode_access(&slot->encoder, group, key | same_value_flag(group, key, address, data),
                          address);
        if (page_is_full(&slot->encoder, lanes))
            encoder_flush(&slot->encoder, &state->ring, lanes, false);
        rest &= ~group;
    }
    leave_slot(slot, lanes, locked);
}

// A lane without a direction takes no part.
DEVICE void record_access(void *callback_data, uint64_t pc, uint64_t address, uint32_t size,
                          uint32_t direction, uint32_t flags, const void *data) {
    bool wanted = is_genuine(callback_data) && direction &&
                  !(direction & SANITIZER_MEMORY_DEVICE_FLAG_PREFETCH);
    uint32_t lanes = __ballot_sync(__activemask(), wanted);
    if (!wanted)
        return;
    bool writes = direction & SANITIZER_MEMORY_DEVICE_FLAG_WRITE;
    bool reads = direction & SANITIZER_MEMORY_DEVICE_FLAG_READ;
    flags |= (reads ? RT_ACCESS_READ : 0) | (writes ? RT_ACCESS_WRITE : 0);
    uint32_t byte_mask = (1U << size) - 1;
    if (!writes && data && (*(const uint32_t *)data & byte_mask))
        byte_mask &= *(const uint32_t *)data; // The compiler widened this load.
    uint64_t key = access_key(site_of_pc(pc), byte_mask, flags);

    if (lanes != WHOLE_WARP || next_group(WHOLE_WARP, (uint32_t)key, address) != WHOLE_WARP) {
        record_parted_access(callback_data, lanes, key, address, data);
        return;
    }
    key |= same_value_flag(WHOLE_WARP, key, address, data);
    struct warp_slot *slot = find_slot(state_of(callback_data), own_name(callback_data));
    if (!slot)
        return;
    encode_access(&slot->encoder, WHOLE_WARP, key, address);
    if (page_is_full(&slot->encoder, WHOLE_WARP))
        flush_whole_warp(slot, callback_data, false);
}

// Lanes whose instruction or operand differs get an event each.
OUT_OF_LINE void record_parted_event(void *callback_data, uint32_t lanes, uint32_t site,
                                     enum rt_event_kind kind, uint32_t argument, uint64_t operand,
                                     uint64_t second) {
    struct device_state *state = state_of(callback_data);
    struct warp_slot *slot = find_slot(state, own_name(callback_data));
    if (!slot)
        return;
    bool locked = enter_slot(slot, lanes);
    bool last = kind == RT_EVENT_EXIT && slot->live_lanes == lanes;
    for (uint32_t rest = lanes; rest;) {
        unsigned first = first_lane(rest);
        bool alike = __shfl_sync(lanes, site, (int)first) == site;
        alike &= value_of_lane(lanes, operand, first) == operand;
        uint32_t group = __ballot_sync(lanes, alike) & rest;
        rest &= ~group;
        if (leads(group))
            encode_event(&slot->encoder, group, kind, site, argument, operand, second);
        if (page_is_full(&slot->encoder, lanes) || (last && !rest))
            encoder_flush(&slot->encoder, &state->ring, lanes, last && !rest);
    }
    converge(lanes);
    if (kind == RT_EVENT_EXIT && !last && leads(lanes)) {
        __threadfence_block(); // From the next line on, the other lanes may skip the lock.
        slot->live_lanes &= ~lanes;
    }
    leave_slot(slot, lanes, locked);
    if (last && leads(lanes))
        release_slot(slot);
}

DEVICE void record_event(void *callback_data, uint64_t pc, enum rt_event_kind kind,
                         uint32_t argument, uint64_t operand, uint64_t second) {
    uint32_t lanes = __activemask();
    uint32_t site = site_of_pc(pc);
    if (!is_genuine(callback_data))
        return;
    bool from_heap = kind == RT_EVENT_MALLOC || kind == RT_EVENT_FREE;
    uint32_t identity = site ^ (uint32_t)operand;
    if (lanes != WHOLE_WARP || from_heap ||
        !__all_sync(WHOLE_WARP, __shfl_sync(WHOLE_WARP, identity, 0) == identity)) {
        record_parted_event(callback_data, lanes, site, kind, argument, operand, second);
        return;
    }
    struct warp_slot *slot = find_slot(state_of(callback_data), own_name(callback_data));
    if (!slot)
        return;
    if (leads(WHOLE_WARP))
        encode_event(&slot->encoder, WHOLE_WARP, kind, site, argument, operand, second);
    if (kind == RT_EVENT_EXIT || page_is_full(&slot->encoder, WHOLE_WARP))
        flush_whole_warp(slot, callback_data, kind == RT_EVENT_EXIT);
}

DEVICE uint32_t dynamic_shared_bytes(void) {
    uint32_t bytes;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
    return bytes;
}

PATCH racetape_enter(void *callback_data, uint64_t) {
    if (!is_genuine(callback_data))
        return SANITIZER_PATCH_SUCCESS;
    uint32_t threads = blockDim.x * blockDim.y * blockDim.z - own_warp() * RT_WARP_LANES;
    uint32_t lanes = threads >= RT_WARP_LANES ? WHOLE_WARP : (1U << threads) - 1;
    if (leads(lanes)) {
        struct warp_slot *slot = claim_slot(state_of(callback_data), own_name(callback_data));
        slot->live_lanes = lanes;
        uint64_t launch_bits = rt_pack(ticket_of(callback_data), RING_PACKET_TICKET) |
                               rt_pack(own_grid(), RING_PACKET_GRID);
        encoder_start(&slot->encoder, launch_bits, own_block(), own_warp());
        if (own_block() == 0 && own_warp() == 0)
            encode_event(&slot->encoder, lanes, RT_EVENT_DYNAMIC_SHARED, 0, dynamic_shared_bytes(),
                         0, 0);
    }
    converge(lanes);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_exit(void *callback_data, uint64_t pc) {
    record_event(callback_data, pc, RT_EVENT_EXIT, 0, 0, 0);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_global(void *callback_data, uint64_t pc, void *address, uint32_t size,
                      uint32_t direction, const void *data) {
    record_access(callback_data, pc, rt_pack((uint64_t)address, RT_SHAPE_ADDRESS), size, direction,
                  0, data);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_shared(void *callback_data, uint64_t pc, void *offset, uint32_t size,
                      uint32_t direction, const void *data) {
    record_access(callback_data, pc, (uint64_t)offset & SHARED_OFFSET_MASK, size, direction,
                  RT_ACCESS_SHARED, data);
    return SANITIZER_PATCH_SUCCESS;
}

// Each matrix takes its rows from eight lanes.
PATCH racetape_matrix(void *callback_data, uint64_t pc, uint32_t offset, uint32_t size,
                      uint32_t direction, uint32_t matrices, const void *) {
    uint32_t lanes = __activemask();
    record_access(callback_data, pc, offset & SHARED_OFFSET_MASK, size,
                  own_lane() < 8 * matrices ? direction : 0, RT_ACCESS_SHARED, NULL);
    converge(lanes);
    return SANITIZER_PATCH_SUCCESS;
}

// A lane without a source stores zeros.
PATCH racetape_copy(void *callback_data, uint64_t pc, void *source, uint32_t offset,
                    uint32_t size) {
    uint32_t lanes = __activemask();
    record_access(callback_data, pc, offset & SHARED_OFFSET_MASK, size,
                  SANITIZER_MEMORY_DEVICE_FLAG_WRITE, RT_ACCESS_SHARED, NULL);
    converge(lanes);
    record_access(callback_data, pc, rt_pack((uint64_t)source, RT_SHAPE_ADDRESS), size,
                  source ? SANITIZER_MEMORY_DEVICE_FLAG_READ : 0, 0, NULL);
    converge(lanes);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_commit(void *callback_data, uint64_t pc) {
    record_event(callback_data, pc, RT_EVENT_COMMIT_COPIES, 0, 0, 0);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_await(void *callback_data, uint64_t pc, uint32_t groups_left) {
    record_event(callback_data, pc, RT_EVENT_AWAIT_COPIES, groups_left, 0, 0);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_barrier(void *callback_data, uint64_t pc, uint32_t id, uint32_t threads, uint32_t) {
    uint64_t argument = rt_pack(id, RT_BARRIER_ID) | rt_pack(threads, RT_BARRIER_THREADS);
    record_event(callback_data, pc, RT_EVENT_BARRIER, (uint32_t)argument, 0, 0);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_syncwarp(void *callback_data, uint64_t pc, uint32_t members) {
    record_event(callback_data, pc, RT_EVENT_SYNCWARP, 0, members, 0);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_malloc(void *callback_data, uint64_t pc, void *address, uint64_t size) {
    record_event(callback_data, pc, RT_EVENT_MALLOC, 0,
                 rt_pack((uint64_t)address, RT_SHAPE_ADDRESS), size & INT64_MAX);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_free(void *callback_data, uint64_t pc, void *address) {
    record_event(callback_data, pc, RT_EVENT_FREE, 0, rt_pack((uint64_t)address, RT_SHAPE_ADDRESS),
                 0);
    return SANITIZER_PATCH_SUCCESS;
}
