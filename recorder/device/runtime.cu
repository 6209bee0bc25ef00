// The inline engine's runtime: the functions that rewritten kernels call. Its PTX is compiled
// once and linked to a rewritten module, or becomes part of that.
#define DECLARE_STAGE(address)                                                                     \
    uint32_t address;                                                                              \
    asm(".local .align 8 .b8 rt_stage[%1]; mov.u32 %0, rt_stage;"                                  \
        : "=r"(address)                                                                            \
        : "n"((int)STAGE_BYTES))

#include "recorder/device/faults.cuh"
#include "recorder/device/intrinsics.cuh"
#include "recorder/device/prediction.h"

#define EXPORTED extern "C" __device__ __noinline__

extern "C" {
__constant__ struct device_state *racetape_state;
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

// Only for a call through a pointer does ptxas have the callee save registers. With a direct one,
// the caller would keep in memory all that lives across it, however rare it is.
extern "C" {
__device__ void *racetape_functions[] = {(void *)racetape_flush, (void *)racetape_ticket,
                                         (void *)racetape_examine};
}
