// Tells rewritten kernels which accesses are redundant. That is too frequent for a call, and ptxas
// inlines nothing into code that is to be linked. So the rewriter pastes these functions' bodies,
// which take their operands from its registers, and leave their result in %rt_result.
#include "recorder/device/intrinsics.cuh"
#include "recorder/device/redundancy.h"

struct lookup {
    uint32_t launch, group, shift;
};

DEVICE struct lookup own_lookup(void) {
    struct lookup lookup;
    asm volatile("mov.u32 %0, %%rt_permit; mov.u32 %1, %%rt_group; mov.u32 %2, %%rt_shift;"
                 : "=r"(lookup.launch), "=r"(lookup.group), "=r"(lookup.shift));
    return lookup;
}

DEVICE void leave_result(uint32_t result) {
    asm volatile("mov.u32 %%rt_result, %0;" ::"r"(result));
}

extern "C" __device__ void racetape_permit(void) {
    struct device_state *state = own_state();
    leave_result(state ? permit_of_launch(seen_table_of(state), state->host_permits, __activemask())
                       : 0);
}

extern "C" __device__ void racetape_is_redundant_in_global(void) {
    uint64_t address;
    asm volatile("mov.u64 %0, %%rt_v;" : "=l"(address));
    struct lookup lookup = own_lookup();
    leave_result(is_redundant_in_global(seen_table_of(own_state()), __activemask(), lookup.launch,
                                        lookup.group, lookup.shift, address));
}

extern "C" __device__ void racetape_is_redundant_in_shared(void) {
    uint32_t address;
    asm volatile("mov.u32 %0, %%rt_w;" : "=r"(address));
    struct lookup lookup = own_lookup();
    leave_result(is_redundant_in_shared(seen_table_of(own_state()), __activemask(), lookup.launch,
                                        lookup.group, lookup.shift, address));
}
