/* A trace's host records in memory, and what the analysis adds to them. Frame and stack ids have
 * become indexes into the recording's frames. */
#ifndef RACETAPE_MODEL_RECORDING_H
#define RACETAPE_MODEL_RECORDING_H

#include "analyzer/base/digest.h"
#include "analyzer/base/ranges.h"
#include "analyzer/model/coverage.h"
#include "analyzer/model/excerpts.h"
#include "analyzer/model/findings.h"
#include "analyzer/model/gaps.h"
#include "analyzer/model/locations.h"
#include "analyzer/model/probes.h"
#include "analyzer/model/stretches.h"
#include "analyzer/model/tensor_maps.h"
#include "racetape/reader.h"

struct site {
    uint32_t frame, location;
    uint8_t operation, space, scope;
    uint32_t flags; /* enum rt_site_flag */
    uint32_t feeds; /* 1 + the index of the compare-and-swap that this load belongs to, or 0. */
    uint32_t group; /* Sites of one group are alike to the rules. */
};

static inline bool is_atomic(const struct site *site) {
    return site->operation == RT_OP_ATOMIC || site->operation == RT_OP_COMPARE_AND_SWAP;
}

static inline bool may_poll(const struct site *site) {
    return site->scope >= RT_SCOPE_DEVICE && site->operation != RT_OP_STORE &&
           !(site->flags & (RT_SITE_NO_RESULT | RT_SITE_ASYNC_PROXY));
}

struct kernel {
    uint64_t id;
    const char *name;          /* NULL if its record is lost. */
    uint64_t engine;           /* enum rt_engine, or 0 if its record is lost. */
    const char *engine_reason; /* Why it is not the inline engine. NULL or empty if unknown. */
    uint32_t gaps;
    uint64_t shared_start, shared_end, shared_slack;
    VECTOR(struct site) sites;
    struct map site_index; /* From a site's key to 1 + its index. */
    struct stretches stretches;
    bool has_compare_and_swap, has_narrow_scopes;
    uint32_t group_count;
    struct digest feeds;              /* Of all its sites, once the first pass is over. */
    uint64_t omitted[OMISSION_COUNT]; /* Launches, by their reason. */
    struct findings findings;
    uint32_t row; /* In the database. */
};

enum footprint_part {
    FOOTPRINT_READS,
    FOOTPRINT_WRITES,
    FOOTPRINT_ATOMICS, /* Of device scope or wider, which cannot race with each other. */
    FOOTPRINT_PARTS,
};

/* In global memory. */
struct footprint {
    struct ranges parts[FOOTPRINT_PARTS];
};

/* What its events show a launch to synchronise with; each may include those before it. */
enum sync {
    SYNC_BARRIERS,
    SYNC_FLAGS,
    SYNC_SCRIPTED, /* What only a script can follow: arrivals, clusters, mbarriers, wgmma. */
};

enum {
    MAX_CLUSTER_BLOCKS = 16,
};

struct launch {
    struct rt_launch record;
    struct process *process;
    struct kernel *kernel;
    uint32_t ordinal; /* From 1, through all processes, with those that were left out. */
    uint32_t blocks, threads, cluster_blocks;
    uint32_t recorded_blocks; /* Fewer than its blocks in a sample. */
    uint32_t frame;
    size_t memory_events; /* How many of the process's came before it. */
    bool failed;

    /* Of the records up to its own and the chunks that hold it: all that its events follow from. */
    struct digest origin;
    bool is_near_damage; /* Its first chunk is read in every analysis, to meet the damage again. */
    bool was_met_before; /* Notes stand for its chunks. */
    bool is_surveyed, is_checked;
    bool is_elsewhere; /* Another shard checks it. */

    const struct launch
        *original; /* An earlier one with the same packets, and so the same survey. */
    uint32_t gaps;
    uint32_t blocks_seen, blocks_checked;
    uint64_t warp_events;
    enum sync sync;
    bool has_fences, has_cluster_barriers;
    struct footprint footprint;
    struct ranges polled;    /* Where it may be waiting for a flag. */
    struct ranges published; /* Where it sets values that an atomic may meet without a race. */
    struct ranges heap;      /* What it took with malloc. */
    struct range shared;     /* What a block owns; empty if that is not known. */

    struct digest events;
    VECTOR(struct digest) looks; /* Of each block's barriers and shared memory; zero if unknown. */
    const struct launch *owner_of_looks; /* One with the same events, if it keeps them for both. */
    bool repeats_blocks;                 /* Only in a damaged trace. */
    struct digest situation;             /* All that the second pass reads of it. */
    struct launch *first_twin;           /* NULL for the first itself. */
    uint32_t later_twins;
    uint32_t gaps_in_blocks; /* Kept apart during the second pass, whose batches depend on -j. */

    /* Of its footprint: what holds no value yet, and what lies outside all allocations. */
    struct ranges unwritten, unallocated;
    bool has_idle_reads; /* None of those in global memory can be part of a hazard. */
    struct buckets *buckets;
    struct findings findings; /* During the second pass. */
    struct ranges suspects; /* Where it races unless flags order it. Shared memory has no ranks. */
};

/* How many blocks are replayed together. */
static inline uint32_t blocks_per_scene(const struct launch *launch) {
    return launch->sync == SYNC_SCRIPTED ? launch->cluster_blocks : 1;
}

static inline bool is_space_recorded(const struct launch *launch, enum rt_space space) {
    return space == RT_SPACE_NONE || !launch->record.only_space ||
           launch->record.only_space == space;
}

/* Then it may have set or awaited a flag, and written anything, without a trace. */
static inline bool is_partly_seen(const struct launch *launch) {
    return launch->recorded_blocks < launch->blocks ||
           !is_space_recorded(launch, RT_SPACE_GLOBAL) || (launch->gaps & GAP_INCOMPLETE);
}

/* The gaps of its events are no fault then, and are not reported. */
bool is_cut_by_limit(const struct launch *launch);
uint32_t reported_gaps(const struct launch *launch);

/* An allocation, or a variable in global memory. */
struct region {
    uint64_t address, size;
    const char *name; /* NULL for an allocation. */
    uint32_t frame;
    uint8_t memory; /* enum rt_memory */
    bool is_blank, is_pooled;
    bool freed; /* Then only the address counts. */
};

/* A record that gives the GPU work, or orders it. */
struct submission {
    struct rt_record record;
    size_t memory_events; /* How many of the process's there are with this one. */
};

struct shared_variable {
    const struct kernel *kernel;
    struct rt_variable record;
};

struct process {
    struct recording *recording;
    const struct rt_part *part;
    uint32_t first_frame, frame_count;
    uint64_t pid, first_context;
    uint64_t rank; /* As struct rt_process has it. */
    const char *program, *device, *host;
    struct process_coverage coverage;
    VECTOR(struct kernel *) kernels;
    VECTOR(struct launch) launches; /* Those that were left out are only submissions. */
    struct map launch_index;        /* From a launch's id to 1 + its index. */
    VECTOR(struct region) memory_events;
    VECTOR(struct shared_variable) shared_variables;
    VECTOR(struct submission) submissions;
    bool has_all_submissions;
    struct ranges heap; /* What kernels took with malloc. */
    VECTOR(struct rt_api_error) api_errors;
    struct tensor_maps tensor_maps;
    struct probes probes;
};

/* From 1, or 0 for none. */
static inline uint32_t frame_in_process(const struct process *process, uint32_t frame) {
    return frame ? frame - process->first_frame + 1 : 0;
}

/* Like rt_read_chunk, for a trace that is not on the disk. */
struct chunk_source {
    enum rt_status (*read)(void *context, const struct rt_chunk *chunk, void *content);
    void *context;
};

struct recording {
    struct rt_trace *trace;
    struct chunk_source source; /* If it has one, the trace is borrowed and has no packets. */
    VECTOR(void *) chunks;      /* Hold all strings and explanations. */
    struct rt_run run;
    struct rt_exit exit; /* The first that tells of a failure, with the parts of all. */
    uint64_t exit_count;
    bool has_exit; /* Of each launcher. */
    bool has_failure;
    VECTOR(char *) problems; /* Why the trace is not whole. */
    struct locations locations;
    struct excerpts excerpts;
    VECTOR(struct process *) processes;
    uint32_t launch_count;
    VECTOR(struct rt_timing) timings;
    VECTOR(struct rt_samples) samples;
    struct findings host_findings; /* In which no kernel takes part. */
};

/* NULL after a message. Damage is no failure, but a problem. */
struct recording *recording_open(const char *path);
struct recording *recording_of(struct rt_trace *trace, struct chunk_source source);
void recording_close(struct recording *recording);

/* Takes the text, and drops it if it is there already. */
void add_problem(struct recording *recording, char *text);
void add_chunk_problem(struct recording *recording, const struct rt_part *part,
                       const struct rt_chunk *chunk, const char *cause);

/* Prints the problems as messages, and tells whether there were none. */
bool is_whole_or_complain(const struct recording *recording);

/* Of all kernels and of the host, merged. The caller releases them. */
struct findings all_findings(const struct recording *recording);

uint32_t warps_per_block(const struct launch *launch);

/* NULL if there is none with this id. */
struct launch *find_launch(const struct process *process, uint64_t id);

#endif
