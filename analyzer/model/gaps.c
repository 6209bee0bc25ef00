#include "analyzer/model/gaps.h"

#include "support/message.h"

enum hidden {
    HIDES_ORDER = 1,
    HIDES_WRITES = 2,
    HIDES_BOTH = HIDES_ORDER | HIDES_WRITES,
};

static const struct {
    uint32_t gap;
    unsigned hidden;
    const char *reason;
} known[] = {
    {RT_UNRECORDED_FENCE, HIDES_ORDER, "its fences could not be followed"},
    {RT_UNRECORDED_BARRIER_ARRIVE, HIDES_ORDER, "what a bar.arrive passes on is not recorded"},
    {RT_UNRECORDED_MBARRIER, HIDES_ORDER, "its kind of mbarrier is not recorded"},
    {RT_UNRECORDED_CLUSTER, HIDES_ORDER, "cluster barriers and remote stores are not recorded"},
    {RT_UNRECORDED_CHILD_LAUNCH, HIDES_BOTH, "launches from the GPU are not modelled"},
    {RT_UNRECORDED_CODE, HIDES_BOTH, "its machine code could not be read"},
    {RT_UNRECORDED_BULK_COPY, HIDES_WRITES,
     "the extents of tensor-map copies and st.bulk are not recorded"},
    {RT_UNRECORDED_MATRIX, 0, "what its wgmma or tcgen05 reads is not recorded"},
    {RT_UNRECORDED_TEXTURE, 0, "textures and surfaces are not recorded"},
    {RT_UNRECORDED_INSTRUCTION, HIDES_BOTH, "it has an instruction that racetape does not know"},
    {GAP_NEWER_FEATURE, HIDES_BOTH, "it needs a newer racetape"},
    {GAP_UNKNOWN_SITE, HIDES_BOTH, "it ran an instruction that its site table lacks"},
    {GAP_TENSOR_MAP, HIDES_WRITES,
     "it copies through a tensor map that was changed after its encoding, or is of a rare kind"},
    {GAP_BARRIERS, HIDES_WRITES, "its barriers could not be matched"},
    {GAP_BROKEN_ORDER, HIDES_BOTH, "the trace does not show all of its synchronisation"},
    {GAP_ORDERED_HEAP, 0,
     "memory that it takes from malloc, frees and takes again is not checked against flags and "
     "arrivals"},
    {GAP_UNCERTAIN_FENCE, 0, "it needs a fence that the trace does not show to have run"},
    {GAP_SAMPLED_FLAGS, 0, "its threads may be ordered through blocks that were left out"},
    {GAP_FOREIGN_FLAG, 0, "its threads may be ordered by a flag that is set outside the launch"},
    {GAP_UNSEEN_ORDER, 0,
     "it shares memory with other work, and the trace does not show whether it waits for that"},
    {GAP_UNSEEN_COPY_ORDER, 0,
     "two copies in its process share memory, and the trace does not show whether one waits"},
    {GAP_EARLY_LAUNCH, 0,
     "it shares memory with the launch before it, and the trace does not show when it waits"},
    {GAP_CONDITIONAL_GRAPH, 0,
     "it runs in a graph's conditional node, and the trace does not show how often or in what "
     "order"},
    {GAP_UNSURE_EXTENT, 0,
     "it shares a buffer with other work, and the trace does not show which part of it it "
     "accesses"},
    {GAP_ALLOCATOR, 0,
     "it uses memory of an allocator that could not be followed, so the bounds and the reuse of "
     "its buffers are unknown"},
    {GAP_STALE_REPEAT, HIDES_BOTH,
     "it ran as a repeat, but memory that decides its accesses had changed; --repeats record "
     "checks it"},
    {GAP_ALIASED_MEMORY, 0, "it reaches the same memory through two mappings"},
    {GAP_INCOMPLETE, HIDES_WRITES, "the trace does not hold all of its events"},
    {GAP_TOO_LARGE, HIDES_BOTH,
     "its grid, cluster, block or number of events is larger than racetape supports"},
};

uint32_t gaps_of_kernel(uint64_t unrecorded) {
    const uint32_t understood = RT_UNRECORDED_INSTRUCTION * 2 - 1;
    return (uint32_t)(unrecorded & understood) | (unrecorded > understood ? GAP_NEWER_FEATURE : 0);
}

static bool hide(uint32_t gaps, enum hidden what) {
    for (size_t i = 0; gaps && i < COUNT_OF(known); i++)
        if ((known[i].hidden & what) && (gaps & known[i].gap))
            return true;
    return false;
}

bool gaps_hide_order(uint32_t gaps) {
    return hide(gaps, HIDES_ORDER);
}

bool gaps_hide_writes(uint32_t gaps) {
    return hide(gaps, HIDES_WRITES);
}

const char *gap_reason(unsigned bit) {
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].gap == 1U << bit)
            return known[i].reason;
    return "";
}
