/* The summary of a launch: what one look at all of its events shows, before any check. */
#ifndef RACETAPE_SUMMARY_SUMMARY_H
#define RACETAPE_SUMMARY_SUMMARY_H

#include "analyzer/model/footprint.h"
#include "analyzer/model/results.h"
#include "analyzer/model/rules.h"

#include <assert.h>

/* What a launch synchronises with. Each may include those before it. */
enum sync {
    SYNC_BARRIERS,
    SYNC_FLAGS,
    SYNC_CLOCKS, /* What only vector clocks can follow: arrivals, clusters, mbarriers, wgmma. */
};

static inline void raise_sync(enum sync *most, enum sync sync) {
    *most = sync > *most ? sync : *most;
}

enum {
    MAX_ELEMENT_WIDTH = 16,
    MAX_ELEMENT_GAP = 128, /* Between a site's accesses to two elements that count as neighbours. */
};

/* The hulls of what the sites with one pointer do in global memory. */
struct buffer_use {
    struct range all, written, deciding;
    uint64_t pointer;
};

struct buffer_uses {
    VECTOR(struct buffer_use) list;
};

/* A block's signature is a digest of its synchronisation and its accesses to shared memory, or
 * else its class; it is zero if unknown. This is that of the blocks from the end of the run before.
 */
struct signature_run {
    struct digest signature;
    uint64_t end;
};

enum {
    MAX_MOVED_AREAS = 4,
};

/* Where the areas (block_classes.h) of some blocks start: each block's lie a step further than
 * those of the one before. An area that they lack starts at 0. */
struct area_run {
    uint64_t first_block;
    uint64_t starts[MAX_MOVED_AREAS], steps[MAX_MOVED_AREAS];
};

/* Launches with the same packets and moves share one. */
struct summary {
    uint32_t references;
    uint32_t gaps;   /* With the launch's static ones. */
    uint32_t blocks; /* That the trace has packets of. */
    uint64_t warp_events;
    enum sync sync;
    bool has_fences, has_cluster_barriers;
    bool has_wide_releases; /* Of device scope or wider, which alone reach other clusters. */
    struct footprint footprint;
    struct ranges polled;    /* Where it may be waiting for a flag. */
    struct ranges published; /* Where it sets values that an atomic may meet without a race. */
    struct ranges heap;      /* What it took with malloc. */
    struct ranges frees;     /* The first byte of what it gave to free. */
    uint64_t malloc_bytes;
    struct ranges crossed; /* Each address with accesses of one site below it, and at or above. */
    struct ranges mixed;   /* Where atomics of different sizes may meet. */
    struct ranges non_coherent; /* Where ld.global.nc may meet a write. */
    /* A bit for each site that only reads what the launch leaves unchanged. Empty if all sites that
     * read do so, or if it is not known. */
    VECTOR(uint8_t) steady_sites;
    struct range shared;        /* What a block owns; empty if that is not known. */
    struct buffer_uses buffers; /* Only if its kernel has pointers. */
    struct digest events;       /* It stays the same when a summary is moved. */

    /* These follow from the launches before it too. */
    struct ranges freed;     /* The whole of what it gave to free. */
    struct ranges inherited; /* What of that an earlier launch may have taken. */
    struct ranges reused;    /* What of its heap may have been two allocations in turn. */

    VECTOR(struct signature_run) signatures;
    struct summary *signature_owner; /* That of its original, if it has been moved. */
    /* With either of these two from block_classes.h, the signatures are classes. */
    bool are_blocks_apart;
    VECTOR(struct area_run) areas;
    bool has_block_twice; /* Only in a damaged trace. */
};

/* Of a process. */
struct summaries {
    const struct process *process;
    struct summary **launches; /* By the launch's index; NULL once it is dropped. */
    bool *is_reused; /* Likewise: whether it is an earlier launch's summary, or made from that. */
    struct site_table *tables; /* By the kernel's index. */
    struct ranges heap;        /* What any launch took with malloc. */
};

struct pass_context;

/* The summary pass. Only summaries of whole launches are cached, unless `caches_all` says that a
 * merge needs more. */
struct summaries summarize_launches(struct pass_context *context, const struct process *process,
                                    bool caches_all);

/* Its parts, in site_tables.c, site_extents.c and heap_uses.c. `extents` has for each site the hull
 * of its accesses to global memory, and an empty range if there are none. find_steady_sites needs
 * a normalized footprint. */
struct site_table *make_site_tables(const struct locations *locations,
                                    const struct process *process);
void summarize_site_extents(struct summary *summary, const struct site_table *table,
                            const struct range *extents);
void find_buffer_uses(struct summary *summary, const struct kernel *kernel,
                      const struct range *extents);
void find_steady_sites(struct summary *summary, size_t site_count, const struct range *extents);
void find_heap_uses(const struct summaries *summaries);

static inline const struct summary *summary_of(const struct summaries *summaries,
                                               const struct launch *launch) {
    assert(launch->process == summaries->process && summaries->launches[launch->index]);
    return summaries->launches[launch->index];
}

static inline bool has_failed(const struct launch *launch, const struct summary *summary) {
    return launch->seems_failed && !summary->blocks;
}

/* Then it may have set or awaited a flag, and written anything, without a trace. */
static inline bool is_partly_seen(const struct launch *launch, const struct summary *summary) {
    return launch->layout->recorded_blocks < launch->layout->blocks ||
           !is_space_recorded(launch, RT_SPACE_GLOBAL) || (summary->gaps & GAP_INCOMPLETE);
}

static inline bool has_each_block_once(const struct launch *launch, const struct summary *summary) {
    return summary->blocks == launch->layout->recorded_blocks && !summary->has_block_twice;
}

static inline bool has_classes(const struct summary *summary) {
    return summary->are_blocks_apart || summary->areas.count;
}

static inline bool changes_what_it_reads(const struct footprint *footprint) {
    const struct ranges *reads = &footprint->parts[FOOTPRINT_READS];
    return ranges_overlap_any(reads, &footprint->parts[FOOTPRINT_WRITES]) ||
           ranges_overlap_any(reads, &footprint->parts[FOOTPRINT_ATOMICS]);
}

/* As far as the summary tells. */
struct launch_result result_of_summary(const struct summaries *summaries,
                                       const struct launch *launch);

/* Releases all that it holds, and zeroes all but its count of references. */
void summary_clear(struct summary *summary);

/* The summary goes with the last launch that shares it. */
void summaries_drop(struct summaries *summaries, const struct launch *launch);
void summaries_release(struct summaries *summaries);

#endif
