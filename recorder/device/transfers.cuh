// The patches for asynchronous operations: st.async, bulk copies and wgmma.
#ifndef RACETAPE_DEVICE_TRANSFERS_CUH
#define RACETAPE_DEVICE_TRANSFERS_CUH

#include "racetape/matrices.h"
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

OUT_OF_LINE void put_transfer(struct call turn, uint32_t barrier, uint32_t bytes) {
    bytes = annotation_of(turn) & SITE_COUNTS_BYTES ? bytes : 0;
    put_event(turn, turn.lanes, RT_EVENT_MBARRIER, mbarrier_argument(RT_MBARRIER_TRANSFER, bytes),
              barrier);
}

OUT_OF_LINE void record_remote_store(struct call call, uint32_t address, uint32_t barrier,
                                     uint32_t size, uint32_t flags) {
    at_site(call, [=] {
        take_turns(call, barrier, [=](struct call turn) {
            put_transfer(turn, cluster_address(barrier), size);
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
                put_transfer(turn, address_in_block(barrier, rank), units * UNIT_BYTES);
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
                put_transfer(turn, cluster_address(barrier), units * UNIT_BYTES);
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

// Without a descriptor, only the operand's first unit is known.
OUT_OF_LINE void put_operand(struct call turn, uint32_t which, uint32_t address, uint32_t bytes) {
    struct encoder *encoder = &turn.slot->encoder;
    uint64_t key = access_key(turn.site, (1U << UNIT_BYTES) - 1, READS_SHARED);
    uint64_t known =
        turn.slot->table ? find_wide_annotation(turn.slot->table, which, turn.site) : 0;
    uint32_t shape = (uint32_t)rt_unpack(known, RT_MATRIX_START);
    uint64_t descriptor = known - shape + rt_pack(address / UNIT_BYTES, RT_MATRIX_START);
    shape |= known ? bytes / (8 * UNIT_BYTES) / (uint32_t)rt_unpack(shape, RT_MATRIX_DEPTH) : 1;
    for (uint32_t i = 0;; i++) {
        struct rt_matrix_piece piece = rt_matrix_piece(descriptor, shape, i, own_lane());
        uint32_t lanes = (known ? piece.lanes : 1) & turn.lanes;
        if (!piece.count || !lanes)
            return;
        uint32_t index = find_entry(encoder, key);
        converge(turn.lanes);
        if (lanes >> own_lane() & 1)
            write_shape(encoder, index, key, lanes, piece.unit * UNIT_BYTES);
        make_room(turn);
        if (piece.count > 1 && is_leader(turn.lanes))
            encode_repeats(encoder, index, piece.stride * UNIT_BYTES, piece.count - 1);
        make_room(turn);
    }
}

// ptxas commits an empty group with a product of nothing, at address 0.
PATCH racetape_product(void *callback_data, uint64_t pc, uint32_t a, uint32_t a_bytes, uint32_t b,
                       uint32_t b_bytes, uint32_t flags, uint32_t readers) {
    struct call call = call_of(callback_data, pc);
    at_site(call, [=] {
        take_turns(call, 0, [=](struct call turn) {
            if (readers && (a || b) && a_bytes)
                put_operand(turn, OPERAND_A, a, a_bytes);
            if (readers && (a || b))
                put_operand(turn, OPERAND_B, b, b_bytes);
            if (flags & SANITIZER_WARPGROUP_MMA_ASYNC_FLAG_COMMIT_GROUP)
                put_event(turn, turn.lanes, RT_EVENT_COMMIT_MATRICES, 0, 0);
        });
    });
    return SANITIZER_PATCH_SUCCESS;
}

// For cp.async, bulk copies or both.
OUT_OF_LINE void record_bulk_wait(struct call call, uint32_t groups_left) {
    uint32_t awaited = (uint32_t)rt_unpack(annotation_of(call), SITE_AWAITS);
    uint32_t reads_only = (uint32_t)rt_pack(!(awaited & AWAITS_BULK_WRITES), RT_BULK_READS_ONLY);
    at_site(call, [=] {
        take_turns(call, 0, [=](struct call turn) {
            if (!awaited || (awaited & AWAITS_COPIES))
                put_event(turn, turn.lanes, RT_EVENT_AWAIT_COPIES, groups_left, 0);
            if (awaited)
                put_event(turn, turn.lanes, RT_EVENT_AWAIT_BULK, groups_left | reads_only, 0);
        });
    });
}

PATCH racetape_await(void *callback_data, uint64_t pc, uint32_t groups_left) {
    struct call call = call_of(callback_data, pc);
    if (call.lanes && __any_sync(call.lanes, rt_unpack(annotation_of(call), SITE_AWAITS)))
        record_bulk_wait(call, groups_left);
    else if (call.lanes)
        record_event(callback_data, pc, RT_EVENT_AWAIT_COPIES, groups_left, 0, 0);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_await_products(void *callback_data, uint64_t pc, uint32_t groups_left, uint32_t) {
    record_event(callback_data, pc, RT_EVENT_AWAIT_MATRICES, groups_left, 0, 0);
    return SANITIZER_PATCH_SUCCESS;
}

#endif
