// The inline engine's runtime: the functions that rewritten kernels call, and the intrinsics on
// the GPU. Its PTX becomes part of each rewritten module, or is compiled once and linked to it.
#define DECLARE_STAGE(address)                                                                     \
    uint32_t address;                                                                              \
    asm(".local .align 8 .b8 rt_stage[%1]; mov.u32 %0, rt_stage;"                                  \
        : "=r"(address)                                                                            \
        : "n"((int)STAGE_BYTES))

#include "recorder/device/faults.cuh"
#include "recorder/device/prediction.h"
#include "recorder/device/redundancy.h"

#define EXPORTED extern "C" __device__ __noinline__

// The host sets it when the module loads. Until then, nothing is recorded.
extern "C" {
__constant__ struct device_state *racetape_state;
}

DEVICE struct device_state *own_state(void) {
    return racetape_state;
}

DEVICE uint32_t ballot(uint32_t lanes, bool condition) {
    return __ballot_sync(lanes, condition);
}

DEVICE uint64_t from_lane(uint32_t lanes, uint64_t value, unsigned lane) {
    return __shfl_sync(lanes, value, (int)lane);
}

DEVICE uint32_t word_from_lane(uint32_t lanes, uint32_t value, unsigned lane) {
    return __shfl_sync(lanes, value, (int)lane);
}

DEVICE uint32_t lanes_with_same(uint32_t lanes, uint64_t value) {
    return __match_any_sync(lanes, value);
}

// nvcc would widen the factors first.
DEVICE uint64_t multiply_add(int32_t a, int32_t b, uint64_t added) {
    asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(added) : "r"(a), "r"(b));
    return added;
}

DEVICE unsigned this_lane(void) {
    return own_lane();
}

DEVICE struct thread_place this_thread(void) {
    uint64_t launch = own_grid_id();
    return {{blockIdx.x, blockIdx.y, blockIdx.z},
            {gridDim.x, gridDim.y, gridDim.z},
            (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x,
            blockDim.x * blockDim.y * blockDim.z,
            launch};
}

DEVICE uint64_t read_cell(uint32_t address) {
    uint64_t cell;
    asm volatile("ld.local.u64 %0, [%1];" : "=l"(cell) : "r"(address));
    return cell;
}

DEVICE void write_cell(uint32_t address, uint64_t value) {
    asm volatile("st.local.u64 [%0], %1;" ::"r"(address), "l"(value));
}

DEVICE void write_if(bool condition, uint64_t *address, uint64_t value) {
    asm volatile(IF("%2") "st.volatile.global.u64 [%0], %1;}" ::"l"(address), "l"(value),
                 "r"(+condition));
}

DEVICE uint64_t fetch_and_add_if(bool condition, uint64_t *address, uint64_t value) {
    uint64_t old = 0;
    asm volatile(IF("%3") "atom.global.add.u64 %0, [%1], %2;}"
                 : "+l"(old)
                 : "l"(address), "l"(value), "r"(+condition));
    return old;
}

DEVICE uint64_t exchange_if(bool condition, uint64_t *address, uint64_t value) {
    uint64_t old = 0;
    asm volatile(IF("%3") "atom.global.exch.b64 %0, [%1], %2;}"
                 : "+l"(old)
                 : "l"(address), "l"(value), "r"(+condition));
    return old;
}

DEVICE void raise_if(bool condition, uint64_t *address, uint64_t value) {
    asm volatile(IF("%2") "red.global.max.u64 [%0], %1;}" ::"l"(address), "l"(value),
                 "r"(+condition));
}

DEVICE uint64_t read_cached(const uint64_t *address) {
    uint64_t value;
    asm volatile("ld.global.ca.u64 %0, [%1];" : "=l"(value) : "l"(address));
    return value;
}

DEVICE struct predicted_cell read_predicted_cell(const struct predicted_cell *cell) {
    struct predicted_cell predicted;
    asm volatile("ld.global.ca.v2.u64 {%0, %1}, [%2];"
                 : "=l"(predicted.origin), "=l"(predicted.steps)
                 : "l"(cell));
    return predicted;
}

DEVICE uint64_t *ring_words(const struct device_ring *ring) {
    return (uint64_t *)read_cached((const uint64_t *)&ring->words);
}

DEVICE uint64_t read_fresh(const uint64_t *address) {
    uint64_t value;
    asm volatile("ld.volatile.global.u64 %0, [%1];" : "=l"(value) : "l"(address));
    return value;
}

DEVICE void fence_device(void) {
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
}

DEVICE void pause_for(uint32_t nanoseconds) {
    __nanosleep(nanoseconds);
}

EXPORTED void racetape_flush(uint32_t log, uint32_t end, uint32_t exits) {
    uint32_t lanes = __activemask();
    lanes &= ballot(lanes, exits) ^ (exits ? 0 : lanes);
    struct device_state *state = own_state();
    if (state && (exits || ballot(lanes, end > log)))
        send_logs(&state->ring, lanes, log, end, exits, RT_PACKET_LOG);
}

// For all exits of a kernel that waits for no other work, and records nothing in its callees.
EXPORTED void racetape_finish(uint32_t log, uint32_t end, uint32_t has_flushed) {
    struct device_state *state = own_state();
    if (state)
        finish_logs(&state->ring, predictors_of(state), __activemask(), log, end, has_flushed);
}

// The ticket is taken after the lanes' reads, and before their next accesses.
EXPORTED uint64_t racetape_ticket(void) {
    uint32_t lanes = __activemask();
    struct device_state *state = own_state();
    asm volatile("fence.acq_rel.cta;" ::: "memory");
    __syncwarp(lanes);
    uint64_t ticket = state ? add_together(lanes, &state->last_ticket, 1) + 1 : 0;
    asm volatile("fence.acq_rel.cta;" ::: "memory");
    return ticket;
}

// Before an access that may fault. The cells of the log from `written` on have no values yet.
EXPORTED void racetape_examine(uint32_t log, uint32_t written, uint32_t end, uint32_t site,
                               uint32_t kind, uint64_t address) {
    uint32_t lanes = __activemask();
    struct device_state *state = own_state();
    uint32_t space = (uint32_t)rt_unpack(kind, ACCESS_SPACE);
    bool is_shared = (space == RT_SPACE_GENERIC) & __isShared((const void *)address);
    bool is_global = (space == RT_SPACE_GENERIC) & __isGlobal((const void *)address);
    uint64_t offset = __cvta_generic_to_shared((const void *)address);
    struct tested_access access = {is_shared ? offset : address,
                                   (uint32_t)rt_unpack(kind, ACCESS_BYTES),
                                   is_shared * RT_SPACE_SHARED + is_global * RT_SPACE_GLOBAL +
                                       !(is_shared | is_global) * space,
                                   site};
    auto save = [=] {
        ROLLED
        for (uint32_t at = written; ballot(lanes, at < end); at += CELL_BYTES)
            asm volatile(IF("%1") "st.local.u64 [%0], 0;}" ::"r"(at), "r"(+(at < end)));
        send_for_some_lanes(&state->ring, lanes, log, end, false, TENTATIVE_LOG);
    };
    auto send = [=](bool is_sender, struct note note) {
        uint64_t start = reserve_together(&state->ring, lanes, RING_ALIGN_WORDS);
        ROLLED
        for (uint32_t i = 0; i < RING_ALIGN_WORDS; i++) {
            write_to_ring(is_sender, &state->ring, start + i, note.words[0] & INT64_MAX);
            note = {{note.words[1], note.words[2], note.words[3]}};
        }
        __threadfence_system();
    };
    if (state)
        examine(state, inline_launch_tag(own_grid_id()), lanes, access, save, send, [](bool) {});
}

// These three are called directly, since the calls are not rare.
extern "C" __device__ uint32_t racetape_permit(void) {
    struct device_state *state = own_state();
    return state ? permit_of_launch(seen_table_of(state), state->host_permits, __activemask()) : 0;
}

extern "C" __device__ uint32_t racetape_is_redundant_in_global(uint32_t launch, uint32_t group,
                                                               uint32_t shift, uint64_t address) {
    return is_redundant_in_global(seen_table_of(own_state()), __activemask(), launch, group, shift,
                                  address);
}

extern "C" __device__ uint32_t racetape_is_redundant_in_shared(uint32_t launch, uint32_t group,
                                                               uint32_t shift, uint32_t address) {
    return is_redundant_in_shared(seen_table_of(own_state()), __activemask(), launch, group, shift,
                                  address);
}

// Only for a call through a pointer does ptxas have the callee save registers. With a direct one,
// the caller would keep in memory all that lives across it, however rare it is.
extern "C" {
__device__ void *racetape_functions[] = {(void *)racetape_flush, (void *)racetape_ticket,
                                         (void *)racetape_examine};
}
