#include "analyzer/model/gaps.h"

#include "support/message.h"

static const struct {
    uint32_t gap;
    bool hides_order;
    const char *reason;
} known[] = {
    {RT_UNRECORDED_FENCE, true, "fences, acquire and release are not modelled"},
    {RT_UNRECORDED_BARRIER_ARRIVE, true, "bar.arrive is not modelled"},
    {RT_UNRECORDED_MBARRIER, true, "mbarriers are not modelled"},
    {RT_UNRECORDED_CLUSTER, true, "cluster barriers and remote stores are not modelled"},
    {RT_UNRECORDED_CHILD_LAUNCH, true, "launches from the GPU are not modelled"},
    {RT_UNRECORDED_CODE, true, "its machine code could not be read"},
    {RT_UNRECORDED_ASYNC_COPY, false, "asynchronous copies are not recorded"},
    {RT_UNRECORDED_MATRIX, false, "the accesses of matrix instructions are not recorded"},
    {RT_UNRECORDED_TEXTURE, false, "textures and surfaces are not recorded"},
    {GAP_NEWER_FEATURE, true, "it needs a newer racetape"},
    {GAP_UNKNOWN_SITE, true, "it ran an instruction that its site table lacks"},
    {GAP_BARRIERS, false, "its barriers could not be matched"},
    {GAP_OTHER_STREAM, false,
     "it shares memory with a launch on another stream, and stream order is not modelled"},
    {GAP_EARLY_LAUNCH, false,
     "it shares memory with the launch before it, and dependent launch is not modelled"},
    {GAP_INCOMPLETE, false, "the trace does not hold all of its events"},
    {GAP_TOO_LARGE, true, "its grid or block is larger than racetape supports"},
};

uint32_t gaps_of_kernel(uint64_t unrecorded) {
    const uint32_t understood = RT_UNRECORDED_TEXTURE * 2 - 1;
    return (uint32_t)(unrecorded & understood) | (unrecorded > understood ? GAP_NEWER_FEATURE : 0);
}

bool gaps_hide_order(uint32_t gaps) {
    for (size_t i = 0; gaps && i < COUNT_OF(known); i++)
        if (known[i].hides_order && (gaps & known[i].gap))
            return true;
    return false;
}

const char *gap_reason(unsigned bit) {
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].gap == 1U << bit)
            return known[i].reason;
    return "";
}
