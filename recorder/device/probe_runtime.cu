// The probes of rewritten kernels. Their PTX joins a module only if the recording has any.
#include "recorder/device/probes.cuh"

// PROBE_BARRIER comes alone, and without an access.
extern "C" __device__ __noinline__ void racetape_probe(struct device_state *state, uint32_t tasks,
                                                       uint32_t site, uint64_t address,
                                                       uint32_t size, const void *value) {
    if (!state)
        return;
    uint64_t grid = own_grid_id();
    uint32_t lanes = __activemask();
    struct prober prober = {state, inline_launch_tag(grid), __match_any_sync(lanes, site), site};
    if (tasks == PROBE_BARRIER)
        send_items(prober, PROBE_BARRIER, 0, 0);
    else
        probe_access(prober, tasks, {address, size, value});
    converge(lanes);
}
