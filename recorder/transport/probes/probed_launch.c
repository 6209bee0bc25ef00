#include "recorder/transport/probes/probed_launch.h"

#include "recorder/code/rewrite/probe_tasks.h"
#include "recorder/output/output.h"
#include "recorder/transport/probes/digests.h"
#include "recorder/transport/probes/probed_sites.h"
#include "recorder/transport/probes/value_comparison.h"

#include <stdlib.h>

enum {
    MAX_PASSES = 1 << 16,
};

struct probed_launch {
    struct rt_digest digest;
    struct buffers *buffers;
    struct comparison comparison;
    bool compares;
    uint32_t passes[2][2]; /* Of each side, elsewhere and at the race's byte. */
};

struct probed_launch *probed_launch_begin(const struct rt_launch *launch, uint64_t grid_id,
                                          struct side_sites sides[2]) {
    struct probed_launch *probed =
        probe_tasks() && !launch->omission ? allocate_or_fail(1, sizeof *probed) : NULL;
    if (!probed)
        return NULL;
    *probed = (struct probed_launch){{launch->id},
                                     buffers_retain(),
                                     {launch->id, launch->kernel},
                                     has_compared_sites(launch->kernel)};
    for (unsigned side = 0; side < 2; side++) {
        if (!(probe_tasks() & PROBE_DELAY) || launch->id != field_of_side(side, SIDE_LAUNCH))
            continue;
        list_sites_of_side(launch->kernel, side, &sides[side]);
        __atomic_store_n(&sides[side].grid, (uint32_t)grid_id + 1, __ATOMIC_RELEASE);
    }
    return probed;
}

/* The sides may name the block that owns shared memory in different ways. */
static void write_pass(struct probed_launch *probed, const uint64_t *packet,
                       const uint64_t item[2]) {
    uint32_t *count =
        &probed->passes[rt_unpack(item[0], ITEM_SIDE)][rt_unpack(item[0], ITEM_HAS_BYTE)];
    if (*count == MAX_PASSES)
        return;
    ++*count;
    struct rt_pass pass = {
        probed->digest.launch, rt_unpack(item[0], ITEM_SIDE) + 1,
        rt_unpack(item[0], RT_CELL_SHARED) ? rt_unpack(item[0], RT_SHARED_OFFSET)
                                           : rt_unpack(item[0], RT_SHAPE_ADDRESS),
        rt_unpack(item[0], ITEM_TOP_BIT) << 63 | item[1], rt_unpack(packet[2], PROBE_VALUE_BYTES)};
    output_record(&(struct rt_record){RT_RECORD_PASS, .pass = pass});
}

void probed_launch_take(struct probed_launch *probed, const uint64_t *packet, size_t words) {
    if (!probed || words < PROBE_HEADER_WORDS)
        return;
    uint64_t kind = rt_unpack(packet[2], PROBE_KIND);
    if (kind == PROBE_COMPARE || kind == PROBE_BARRIER) {
        if (probed->compares)
            comparison_take(&probed->comparison, packet, words);
        return;
    }
    for (size_t at = PROBE_HEADER_WORDS; at + 1 < words; at += 2) {
        if (kind == PROBE_DIGEST)
            add_to_digest(&probed->digest, probed->buffers, packet + at);
        else
            write_pass(probed, packet, packet + at);
    }
}

void probed_launch_write(const struct probed_launch *probed) {
    if (probed && probed->compares)
        comparison_write(&probed->comparison);
    if (probed && (probe_tasks() & PROBE_DIGEST))
        output_record(&(struct rt_record){RT_RECORD_DIGEST, .digest = probed->digest});
}

void probed_launch_free(struct probed_launch *probed) {
    if (!probed)
        return;
    buffers_release(probed->buffers);
    comparison_release(&probed->comparison);
    free(probed);
}
