// The patches for asynchronous operations: st.async, bulk copies and wgmma.
#ifndef RACETAPE_DEVICE_TRANSFERS_CUH
#define RACETAPE_DEVICE_TRANSFERS_CUH

#include "recorder/device/clusters.cuh"

#define BULK_UNITS 0, 16
#define BULK_RECEIVERS 16, 16

enum {
    UNIT_BYTES = 16,
    READS = RT_ACCESS_READ,
    WRITES = RT_ACCESS_WRITE,
    READS_SHARED = RT_ACCESS_READ | RT_ACCESS_SHARED,
    WRITES_SHARED = RT_ACCESS_WRITE | RT_ACCESS_SHARED,
};

OUT_OF_LINE void put_transfer(struct call turn, uint32_t barrier) {
    put_event(turn, turn.lanes, RT_EVENT_MBARRIER, mbarrier_argument(RT_MBARRIER_TRANSFER, 0),
              barrier);
}

OUT_OF_LINE void record_remote_store(struct call call, uint32_t address, uint32_t barrier,
                                     uint32_t size, uint32_t flags) {
    at_site(call, [=] {
        take_turns(call, barrier, [=](struct call turn) {
            put_transfer(turn, cluster_address(barrier));
            encode_access(&turn.slot->encoder, turn.lanes,
                          access_key(turn.site, (1U << size) - 1, flags), cluster_address(address));
            make_room(turn);
        });
    });
}

PATCH racetape_remote_store(void *callback_data, uint64_t pc, uint32_t address, uint32_t barrier,
                            void *, uint32_t size) {
    record_remote_store(call_of(callback_data, pc), address, barrier, size, WRITES_SHARED);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_remote_reduction(void *callback_data, uint64_t pc, uint32_t address,
                                uint32_t barrier, uint32_t size) {
    record_remote_store(call_of(callback_data, pc), address, barrier, size, READS | WRITES_SHARED);
    return SANITIZER_PATCH_SUCCESS;
}

// A page has room for two of these and an event.
DEVICE void put_span(struct call turn, uint32_t flags, uint64_t address, uint32_t units) {
    encode_span(&turn.slot->encoder, turn.lanes,
                access_key(turn.site, (1U << UNIT_BYTES) - 1, flags),
                rt_pack(address, RT_SHAPE_ADDRESS), UNIT_BYTES, units);
}

// For an instruction that the warp runs once, and not in each lane.
template <class Work> DEVICE void once_for_site(struct call call, Work work) {
    take_turns(call, 0, [=](struct call turn) {
        if (is_leader(turn.lanes))
            work({turn.slot, 1U << own_lane(), turn.site});
        make_room(turn);
    });
}

// The source of a multicast is free again when one receiver has it, the sender if it is one.
PATCH racetape_bulk_load(void *callback_data, uint64_t pc, uint64_t source, uint32_t target,
                         uint32_t barrier, uint32_t shape, uint32_t is_multicast) {
    uint32_t units = (uint32_t)rt_unpack(shape, BULK_UNITS);
    uint32_t ranks = is_multicast ? (uint32_t)rt_unpack(shape, BULK_RECEIVERS)
                                  : 1U << rt_unpack(target, ADDRESS_RANK);
    uint32_t reader = ranks >> own_rank() & 1 ? own_rank() : first_lane(ranks);
    struct call call = call_of(callback_data, pc);
    at_site(call, [=] {
        once_for_site(call, [=](struct call turn) {
            for (uint32_t rest = ranks; rest; rest &= rest - 1) {
                uint32_t rank = first_lane(rest);
                put_transfer(turn, address_in_block(barrier, rank));
                put_span(turn, WRITES_SHARED, address_in_block(target, rank), units);
                put_span(turn, READS, source, rank == reader ? units : 0);
                make_room(turn);
            }
        });
    });
    return SANITIZER_PATCH_SUCCESS;
}

// A target in shared memory comes with an mbarrier.
OUT_OF_LINE void record_bulk_store(struct call call, uint32_t source, uint64_t target,
                                   uint32_t barrier, uint32_t units, uint32_t flags) {
    at_site(call, [=] {
        once_for_site(call, [=](struct call turn) {
            if (flags & RT_ACCESS_SHARED)
                put_transfer(turn, cluster_address(barrier));
            put_span(turn, flags, target, units);
            put_span(turn, READS_SHARED, own_address(source), units);
        });
    });
}

PATCH racetape_bulk_store(void *callback_data, uint64_t pc, uint64_t target, uint32_t source,
                          uint32_t units) {
    record_bulk_store(call_of(callback_data, pc), source, target, 0, units, WRITES);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_bulk_reduction(void *callback_data, uint64_t pc, uint64_t target, uint32_t source,
                              uint32_t units) {
    record_bulk_store(call_of(callback_data, pc), source, target, 0, units, READS | WRITES);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_bulk_remote_store(void *callback_data, uint64_t pc, uint32_t source, uint32_t target,
                                 uint32_t barrier, uint32_t units) {
    record_bulk_store(call_of(callback_data, pc), source, cluster_address(target), barrier, units,
                      WRITES_SHARED);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_bulk_remote_reduction(void *callback_data, uint64_t pc, uint32_t source,
                                     uint32_t target, uint32_t barrier, uint32_t units) {
    record_bulk_store(call_of(callback_data, pc), source, cluster_address(target), barrier, units,
                      READS | WRITES_SHARED);
    return SANITIZER_PATCH_SUCCESS;
}

// The callback has no strides, so an operand counts as lying in one piece. ptxas commits an empty
// group with a product of nothing, at address 0.
PATCH racetape_product(void *callback_data, uint64_t pc, uint32_t a, uint32_t a_bytes, uint32_t b,
                       uint32_t b_bytes, uint32_t flags, uint32_t readers) {
    struct call call = call_of(callback_data, pc);
    at_site(call, [=] {
        once_for_site(call, [=](struct call turn) {
            bool reads = readers && (a || b);
            put_span(turn, READS_SHARED, own_address(a), reads ? a_bytes / UNIT_BYTES : 0);
            put_span(turn, READS_SHARED, own_address(b), reads ? b_bytes / UNIT_BYTES : 0);
            if (flags & SANITIZER_WARPGROUP_MMA_ASYNC_FLAG_COMMIT_GROUP)
                encode_event(&turn.slot->encoder, call.lanes, RT_EVENT_COMMIT_MATRICES, turn.site,
                             0, 0, 0);
        });
    });
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_await_products(void *callback_data, uint64_t pc, uint32_t groups_left, uint32_t) {
    record_event(callback_data, pc, RT_EVENT_AWAIT_MATRICES, groups_left, 0, 0);
    return SANITIZER_PATCH_SUCCESS;
}

#endif
