// The binary engine's patches: the functions that the Sanitizer API calls from patched kernels,
// mostly before the instruction.
//
// Patches get few registers, and a warp-wide operation is much cheaper with a constant mask. So a
// whole warp at a site without annotations takes a short inlined path, and everything else is
// kept out of line.
#include "recorder/device/address_tests.cuh"
#include "recorder/device/annotations.cuh"
#include "recorder/device/probed_patches.cuh"
#include "recorder/device/transfers.cuh"

// A launch with clusters is recorded whole.
DEVICE bool is_sampled(const struct device_state *state) {
    uint32_t cluster_blocks = 1;
    if (state->block_step < 2)
        return true;
    FROM_HOPPER_ON("mov.u32 %0, %%cluster_nctarank;" : "=r"(cluster_blocks));
    return cluster_blocks > 1 || rt_is_sampled(own_block(), state->block_step);
}

PATCH racetape_enter(void *callback_data, uint64_t pc) {
    uint32_t table = NO_TABLE;
    if (!is_valid(callback_data))
        return SANITIZER_PATCH_SUCCESS;
    struct device_state *state = state_of(callback_data);
    if (!is_sampled(state) || !find_table(callback_data, pc, &table)) {
        slots_of(state)[home_slot(state)].without_slot = owner_tag(callback_data);
        return SANITIZER_PATCH_SUCCESS;
    }
    uint32_t threads = blockDim.x * blockDim.y * blockDim.z - own_warp() * RT_WARP_LANES;
    uint32_t lanes = threads >= RT_WARP_LANES ? WHOLE_WARP : (1U << threads) - 1;
    struct warp_slot *slot = NULL;
    if (is_leader(lanes)) {
        slot = claim_slot(state, owner_tag(callback_data));
        slot->live_lanes = lanes;
        slot->last_sites.lanes = slot->last_sites.count = 0;
        slot->state = state;
        slot->table = table_at(state, table);
        if (table)
            add_last_site(&slot->last_sites, lanes, KERNEL_START, 0);
        encoder_start(&slot->encoder, launch_tag_of(callback_data), own_block(), own_warp());
        if (own_block() == 0 && own_warp() == 0)
            encode_event(&slot->encoder, lanes, RT_EVENT_DYNAMIC_SHARED, 0, dynamic_shared_size(),
                         0, 0);
    }
    converge(lanes);
    ((struct warp_slot *)value_of_lane(lanes, (uint64_t)slot, 0))->waits[own_lane()] = 0;
    if (table)
        fetch_table(state, table, lanes);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_exit(void *callback_data, uint64_t pc) {
    record_event(callback_data, pc, RT_EVENT_EXIT, 0, 0, 0);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_global(void *callback_data, uint64_t pc, void *address, uint32_t size,
                      uint32_t direction, const void *data) {
    test_address(callback_data, pc, RT_SPACE_GLOBAL, (uint64_t)address, size, direction);
    record_access(callback_data, pc, rt_pack((uint64_t)address, RT_SHAPE_ADDRESS), size, direction,
                  0, data);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_shared(void *callback_data, uint64_t pc, void *offset, uint32_t size,
                      uint32_t direction, const void *data) {
    test_address(callback_data, pc, RT_SPACE_SHARED, (uint32_t)(uint64_t)offset, size, direction);
    record_access(callback_data, pc, own_address((uint64_t)offset), size, direction,
                  RT_ACCESS_SHARED, data);
    return SANITIZER_PATCH_SUCCESS;
}

// Each matrix takes its rows from eight lanes.
PATCH racetape_matrix(void *callback_data, uint64_t pc, uint32_t offset, uint32_t size,
                      uint32_t direction, uint32_t matrices, const void *) {
    uint32_t lanes = __activemask();
    direction = own_lane() < 8 * matrices ? direction : 0;
    test_address(callback_data, pc, RT_SPACE_SHARED, offset, size, direction);
    record_access(callback_data, pc, own_address(offset), size, direction, RT_ACCESS_SHARED, NULL);
    converge(lanes);
    return SANITIZER_PATCH_SUCCESS;
}

// These three stand in for the last ones, for the space that is left out.
PATCH racetape_global_order(void *callback_data, uint64_t pc, void *address, uint32_t size,
                            uint32_t direction, const void *data) {
    record_order(callback_data, pc, rt_pack((uint64_t)address, RT_SHAPE_ADDRESS), size, direction,
                 0, data);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_shared_order(void *callback_data, uint64_t pc, void *offset, uint32_t size,
                            uint32_t direction, const void *data) {
    record_order(callback_data, pc, own_address((uint64_t)offset), size, direction,
                 RT_ACCESS_SHARED, data);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_matrix_order(void *callback_data, uint64_t pc, uint32_t offset, uint32_t size,
                            uint32_t direction, uint32_t matrices, const void *) {
    record_order(callback_data, pc, own_address(offset), size,
                 own_lane() < 8 * matrices ? direction : 0, RT_ACCESS_SHARED, NULL);
    return SANITIZER_PATCH_SUCCESS;
}

// A lane without a source stores zeros.
PATCH racetape_copy(void *callback_data, uint64_t pc, void *source, uint32_t offset,
                    uint32_t size) {
    uint32_t lanes = __activemask();
    uint32_t reads = source ? SANITIZER_MEMORY_DEVICE_FLAG_READ : 0;
    test_address(callback_data, pc, RT_SPACE_SHARED, offset, size,
                 SANITIZER_MEMORY_DEVICE_FLAG_WRITE);
    test_address(callback_data, pc, RT_SPACE_GLOBAL, (uint64_t)source, size, reads);
    record_access(callback_data, pc, own_address(offset), size, SANITIZER_MEMORY_DEVICE_FLAG_WRITE,
                  RT_ACCESS_SHARED, NULL);
    converge(lanes);
    record_access(callback_data, pc, rt_pack((uint64_t)source, RT_SHAPE_ADDRESS), size, reads, 0,
                  NULL, false);
    converge(lanes);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_commit(void *callback_data, uint64_t pc) {
    record_event(callback_data, pc, RT_EVENT_COMMIT_COPIES, 0, 0, 0);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH racetape_barrier(void *callback_data, uint64_t pc, uint32_t id, uint32_t threads, uint32_t) {
    record_barrier(callback_data, pc, id, threads);
    return SANITIZER_PATCH_SUCCESS;
}

// After the wait, and only with a timeout or in a module that has a bar.arrive.
PATCH racetape_resume(void *callback_data, uint64_t pc, uint32_t id, uint32_t threads, uint32_t) {
    if (only_arrives(callback_data, pc))
        return SANITIZER_PATCH_SUCCESS;
    struct call call = call_of(callback_data, pc);
    if (call.lanes)
        call.slot->waits[own_lane()] &= ~rt_pack(UINT64_MAX, WAIT_SITE);
    if (!call.lanes || !call.slot->table)
        return SANITIZER_PATCH_SUCCESS;
    bool resumes = is_signalled(call.slot->table, id, threads);
    record_ticketed(call, resumes ? RT_EVENT_RESUME : RT_EVENT_ACCESS, id, 0);
    end_site(call);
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
