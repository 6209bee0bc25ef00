// The functions that rewritten kernels call. Their PTX becomes part of each such module.
#include "recorder/device/lessons.h"
#include "recorder/device/publish.cuh"

#define EXPORTED extern "C" __device__ __noinline__

enum {
    // A smaller launch is over before its teachers are.
    FEWEST_TAUGHT_THREADS = 1 << 16,
};

// The host sets it when the module loads. Until then, nothing is recorded.
extern "C" {
__device__ struct device_state *racetape_state;
}

DEVICE struct device_state *own_state(void) {
    struct device_state *state = (struct device_state *)__ldg((const uint64_t *)&racetape_state);
    __builtin_assume(__isGlobal(state));
    return state;
}

DEVICE uint32_t ballot(uint32_t lanes, bool condition) {
    return __ballot_sync(lanes, condition);
}

DEVICE uint64_t from_lane(uint32_t lanes, uint64_t value, unsigned lane) {
    return __shfl_sync(lanes, value, (int)lane);
}

DEVICE uint32_t lanes_with_same(uint32_t lanes, uint64_t value) {
    return __match_any_sync(lanes, value);
}

DEVICE unsigned this_lane(void) {
    return own_lane();
}

DEVICE struct thread_place this_thread(void) {
    uint64_t launch;
    asm("mov.u64 %0, %%gridid;" : "=l"(launch));
    return {{blockIdx.x, blockIdx.y, blockIdx.z},
            {gridDim.x, gridDim.y, gridDim.z},
            (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x,
            blockDim.x * blockDim.y * blockDim.z,
            launch};
}

DEVICE uint32_t dynamic_shared_size(void) {
    uint32_t bytes;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
    return bytes;
}

DEVICE uint64_t read_cell(uint32_t address) {
    uint64_t cell;
    asm volatile("ld.local.u64 %0, [%1];" : "=l"(cell) : "r"(address));
    return cell;
}

DEVICE uint64_t read_cached(const uint64_t *address) {
    uint64_t value;
    asm volatile("ld.global.ca.u64 %0, [%1];" : "=l"(value) : "l"(address));
    return value;
}

DEVICE void refresh(void) {
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
}

DEVICE void write_through(uint64_t *address, uint64_t value) {
    asm volatile("st.volatile.global.u64 [%0], %1;" ::"l"(address), "l"(value));
}

DEVICE uint64_t fetch_and_add(uint64_t *address, uint64_t value) {
    asm volatile("atom.global.add.u64 %0, [%1], %0;" : "+l"(value) : "l"(address));
    return value;
}

DEVICE uint64_t exchange(uint64_t *address, uint64_t value) {
    asm volatile("atom.global.exch.b64 %0, [%1], %0;" : "+l"(value) : "l"(address));
    return value;
}

DEVICE void pause_for(uint32_t nanoseconds) {
    __nanosleep(nanoseconds);
}

EXPORTED void racetape_flush(uint32_t log, uint32_t end, uint32_t exits) {
    uint32_t lanes = __match_any_sync(__activemask(), exits);
    struct device_state *state = own_state();
    if (state && (exits || ballot(lanes, end > log)))
        send_logs(&state->ring, lanes, log, end, exits, RT_PACKET_LOG);
}

// For all exits of a kernel that waits for no other work, and records nothing in its callees.
EXPORTED void racetape_finish(uint32_t log, uint32_t end, uint32_t has_flushed) {
    uint32_t lanes = __activemask();
    struct device_state *state = own_state();
    struct thread_place place = this_thread();
    if (state && has_ledger(&place, FEWEST_TAUGHT_THREADS))
        finish_logs(&state->ring, ledgers_of(state), lanes, log, end, !has_flushed);
    else if (state)
        send_logs(&state->ring, lanes, log, end, true, RT_PACKET_LOG);
}

// It follows the lanes' reads, and precedes their next accesses.
EXPORTED uint64_t racetape_ticket(void) {
    uint32_t lanes = __activemask();
    struct device_state *state = own_state();
    __threadfence_block();
    __syncwarp(lanes);
    uint64_t ticket = state && leads(lanes) ? fetch_and_add(&state->last_ticket, 1) : 0;
    ticket = from_lane(lanes, ticket, first_lane(lanes)) + 1;
    __threadfence_block();
    return ticket;
}

// Only for a call through a pointer does ptxas have the callee save registers. With a direct one,
// the caller would keep in memory all that lives across it, however rare it is.
extern "C" {
__device__ void *racetape_functions[] = {(void *)racetape_flush, (void *)racetape_ticket};
}
