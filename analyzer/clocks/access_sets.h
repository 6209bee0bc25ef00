/* An access set is what some lanes of a warp access in one way between two of the warp's other
 * events, such as the operands of one round's wgmma. A pipeline uses the same few sets again and
 * again. So a linear trace may keep each set once, and have one operation for each occurrence.
 * That loses the order within a set, and between those that a warp makes at one time. */
#ifndef RACETAPE_CLOCKS_ACCESS_SETS_H
#define RACETAPE_CLOCKS_ACCESS_SETS_H

#include "analyzer/clocks/linear_trace.h"
#include "analyzer/summary/event_digests.h"

enum {
    MAX_OPEN_SETS = 16,
    KERNEL_CLASSES = 64,
};

/* Its accesses have the same lanes, lie in global memory or in one block's shared memory, and are
 * of sites that race with the same others. */
struct access_set {
    struct op op;   /* Its first occurrence, which names its first access. */
    uint32_t count; /* Of its accesses. */
    uint32_t lanes;
    uint32_t name; /* Its warp, and its place among that warp's sets. */
    struct range extent;
    struct digest shape; /* Of its lanes' bytes, wherever they lie. */
};

struct open_set {
    uint64_t kind[2]; /* What its accesses have in common. */
    size_t op;
    VECTOR(struct access) accesses;
};

/* Of one unit. Ready for sets_begin when zeroed. */
struct access_sets {
    VECTOR(struct access_set) list;
    uint64_t lane_accesses; /* Of all occurrences, which is what shadow memory would cost. */

    /* Shared memory without ranks: what the unit writes, and what earlier ones of its kernel did.
     */
    struct ranges written, *expected;
    struct ranges by_kernel[KERNEL_CLASSES];
    bool lacks_reads;

    struct digest_table index;
    uint32_t counts[MAX_CLUSTER_BLOCKS][RT_BLOCK_WARPS];
    struct open_set open[MAX_OPEN_SETS]; /* All are of one warp and time. */
    size_t open_count;
    struct digester digester;
    struct pattern_digests patterns;
};

void sets_begin(struct access_sets *sets, const struct kernel *kernel);
void sets_release(struct access_sets *sets);

/* In the place of push_access. The trace is complete only once its sets are closed. */
void add_to_set(struct access_sets *sets, struct linear_trace *trace,
                const struct site_table *table, const struct op *op, const struct access *access);
void close_sets(struct access_sets *sets, struct linear_trace *trace);

/* A trace shows no write to the stages that a library fills by tensor maps, and most of its events
 * read those. So a read may be left out where no earlier unit has written. */
static inline bool leaves_out_read(struct access_sets *sets, struct range extent) {
    bool leaves_out = sets->expected->list.count && !ranges_overlap(sets->expected, extent);
    sets->lacks_reads |= leaves_out;
    return leaves_out;
}

/* Due after each unit. False if that may have been wrong: the trace must then be built again. */
bool confirm_writes(struct access_sets *sets);

#endif
