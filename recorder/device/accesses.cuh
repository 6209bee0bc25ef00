// Records what the lanes of a callback load or store.
#ifndef RACETAPE_DEVICE_ACCESSES_CUH
#define RACETAPE_DEVICE_ACCESSES_CUH

#include "recorder/device/annotations.cuh"

#include <sanitizer_patching.h>

#define PATCH extern "C" __device__ __noinline__ SanitizerPatchResult
#define WHOLE_WARP 0xffffffffU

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

OUT_OF_LINE void flush_whole_warp(struct warp_slot *slot, bool last) {
    encoder_flush(&slot->encoder, &slot->state->ring, WHOLE_WARP, last);
    if (last && is_leader(WHOLE_WARP))
        release_slot(slot);
}

DEVICE void record_diverged_access(struct call call, uint64_t key, uint64_t address,
                                   const void *data) {
    struct warp_slot *slot = call.slot;
    uint32_t lanes = call.lanes;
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
            encoder_flush(&slot->encoder, &slot->state->ring, lanes, false);
        rest &= ~group;
    }
    leave_slot(slot, lanes, locked);
}

OUT_OF_LINE void record_annotated_access(struct call call, uint64_t key, uint64_t address,
                                         const void *data) {
    const unsigned reach_bits = 30;
    uint32_t annotation = annotation_of(call);
    bool is_strong = annotation & (SITE_PUBLISHES | SITE_OBSERVES);
    call.lanes = __match_any_sync(call.lanes, (uint32_t)is_strong);
    if (is_strong) {
        take_turns(call, address >> reach_bits, [=](struct call turn) {
            make_strong_access(turn, annotation,
                               key | same_value_flag(turn.lanes, key, address, data), address);
        });
    } else {
        begin_site(call);
        record_diverged_access(call, key, address, data);
    }
    end_site(call);
}

// `is_first` is false for the later accesses of an instruction, which skip its annotations.
OUT_OF_LINE void record_any_access(struct call call, bool is_first, uint64_t key, uint64_t address,
                                   const void *data) {
    if (is_first && needs_annotations(call))
        record_annotated_access(call, key, address, data);
    else
        record_diverged_access(call, key, address, data);
}

DEVICE uint64_t key_of_access(uint64_t pc, uint32_t size, uint32_t direction, uint32_t flags,
                              const void *data) {
    bool writes = direction & SANITIZER_MEMORY_DEVICE_FLAG_WRITE;
    bool reads = direction & SANITIZER_MEMORY_DEVICE_FLAG_READ;
    flags |= (reads ? RT_ACCESS_READ : 0) | (writes ? RT_ACCESS_WRITE : 0);
    uint32_t byte_mask = (1U << size) - 1;
    if (!writes && data && (*(const uint32_t *)data & byte_mask))
        byte_mask &= *(const uint32_t *)data; // The compiler widened this load.
    return access_key(site_of_pc(pc), byte_mask, flags);
}

// A lane without a direction takes no part.
DEVICE void record_access(void *callback_data, uint64_t pc, uint64_t address, uint32_t size,
                          uint32_t direction, uint32_t flags, const void *data,
                          bool is_first = true) {
    bool wanted = is_valid(callback_data) && direction &&
                  !(direction & SANITIZER_MEMORY_DEVICE_FLAG_PREFETCH);
    uint32_t lanes = __ballot_sync(__activemask(), wanted);
    if (!wanted)
        return;
    uint64_t key = key_of_access(pc, size, direction, flags, data);
    struct warp_slot *slot = own_slot(callback_data);
    if (!slot)
        return;
    if (lanes != WHOLE_WARP || next_group(WHOLE_WARP, (uint32_t)key, address) != WHOLE_WARP ||
        (is_first && needs_annotations({slot, WHOLE_WARP, (uint32_t)key}))) {
        record_any_access({slot, lanes, (uint32_t)key}, is_first, key, address, data);
        return;
    }
    key |= same_value_flag(WHOLE_WARP, key, address, data);
    encode_access(&slot->encoder, WHOLE_WARP, key, address);
    if (page_is_full(&slot->encoder, WHOLE_WARP))
        flush_whole_warp(slot, false);
}

// Only if it may order others: an atomic, or an access that the kernel's annotations need.
DEVICE void record_order(void *callback_data, uint64_t pc, uint64_t address, uint32_t size,
                         uint32_t direction, uint32_t flags, const void *data) {
    const uint32_t both = SANITIZER_MEMORY_DEVICE_FLAG_READ | SANITIZER_MEMORY_DEVICE_FLAG_WRITE;
    struct call call = call_of(callback_data, pc);
    if (!call.lanes)
        return;
    if (needs_annotations(call) || __any_sync(call.lanes, (direction & both) == both))
        record_access(callback_data, pc, address, size, direction, flags, data);
    converge(call.lanes);
}

#endif
