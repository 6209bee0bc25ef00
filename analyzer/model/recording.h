/* The model of a trace: all of its host records, in memory. The packets, which hold the events of
 * kernels, stay on the disk. Frame and stack ids have become indexes into the recording's frames,
 * and the ids of sections those of the recording.
 *
 * Only the loader writes the model. What an analysis finds goes into struct results. */
#ifndef RACETAPE_MODEL_RECORDING_H
#define RACETAPE_MODEL_RECORDING_H

#include "analyzer/base/problems.h"
#include "analyzer/base/ranges.h"
#include "analyzer/model/excerpts.h"
#include "analyzer/model/launch.h"
#include "analyzer/model/locations.h"
#include "analyzer/model/prefixes.h"

/* An allocation, a suballocation, or a variable in global memory. */
struct region {
    uint64_t address, size;
    const char *name; /* NULL for an allocation. */
    uint64_t padding;
    uint32_t frame, section;
    uint8_t memory; /* enum rt_memory */
    bool is_blank : 1, is_pooled : 1;
    bool is_requested : 1;     /* The program asked for just these bytes. */
    bool is_registered : 1;    /* Its neighbours are the host's own memory. */
    bool freed : 1;            /* Then only the address and `may_leak` count. */
    bool may_leak : 1;         /* Of a free: the program has not asked for it. */
    uint8_t allocator, action; /* As struct rt_suballocation has them; 0 for the driver's. */
};

/* A call that gives the GPU work, or orders it. */
struct submission {
    uint32_t index : 31; /* Among the process's launches if it is one, else among its calls. */
    bool is_launch : 1;
    uint32_t memory_events; /* How many of the process's there are with this one. */
};

/* What a recording has left out on purpose, and what did not end. */
struct process_coverage {
    bool is_stopped;       /* At the size limit. */
    uint64_t last_dropped; /* The launches up to this id have made room for newer ones. */
    VECTOR(struct rt_stall) stalls;
    VECTOR(struct rt_waiter) waiters;
};

/* What the probes of a process found. */
struct probes {
    VECTOR(struct rt_digest) digests;
    VECTOR(struct rt_clash) clashes; /* Their frames are indexes. */
    VECTOR(struct rt_compared) compared;
    VECTOR(struct rt_pass) passes;
};

struct tensor_argument {
    uint64_t launch, parameter;
    uint32_t number;
};

struct process {
    size_t index; /* In the recording. */
    const struct rt_part *part;
    uint32_t first_frame, frame_count;
    uint64_t pid, first_context;
    uint64_t rank; /* As struct rt_process has it. */
    const char *program, *device, *host;
    struct process_coverage coverage;
    VECTOR(struct kernel *) kernels;
    VECTOR(struct launch) launches; /* Those that were left out are only calls. */
    struct map launch_index; /* From an id to 1 + an index, where ids do not just count up. */
    uint64_t first_unread;   /* The id of the first launch beyond its prefix, if any. */
    uint64_t first_sending;  /* As in struct prefix, or 0 without one. */
    VECTOR(struct launch_config *) configs;
    VECTOR(struct region) memory_events;
    VECTOR(struct rt_record) calls;
    VECTOR(struct submission) submissions;
    bool has_all_submissions;
    bool has_suballocations; /* Its recorder would have written them. */
    bool checks_leaks;
    bool shares_memory; /* With another process or GPU. */
    VECTOR(struct rt_api_error) api_errors;
    VECTOR(struct rt_api_outcome) api_outcomes;
    VECTOR(struct rt_tensor_map) tensor_maps;
    struct map tensor_map_index; /* From a fingerprint to 1 + an index. */
    VECTOR(struct tensor_argument)
    tensor_arguments; /* These two belong to static_accesses.c and aliases.c. */
    VECTOR(struct alias *) alias_lists;
    VECTOR(struct rt_fault) faults;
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
    VECTOR(void *) texts;       /* The encoded records into which strings point. */
    struct rt_run run;
    struct rt_exit exit; /* The first that tells of a failure, with the parts of all. */
    uint64_t exit_count;
    bool has_exit; /* Of each launcher. */
    bool has_failure;
    struct problems problems; /* Those that show without a look at the packets. */
    struct locations locations;
    struct excerpts excerpts;
    VECTOR(struct rt_section) sections; /* Of all processes. Each id is 1 + its index. */
    VECTOR(struct process *) processes;
    uint32_t launch_count;
    VECTOR(struct rt_timing) timings;
    VECTOR(struct rt_samples) samples;
};

/* NULL after a message. Damage is no failure, but a problem. */
struct recording *recording_open(const char *path);
struct recording *recording_of(struct rt_trace *trace, struct chunk_source source);

/* Of a trace that still grows. */
struct recording *recording_so_far(struct rt_trace *trace, const struct prefixes *prefixes);
void recording_close(struct recording *recording);

/* NULL if there is none with this id. */
const struct launch *find_launch(const struct process *process, uint64_t id);

/* The ids of the launches whose packets a chunk may hold. */
static inline struct range launches_of_chunk(const struct rt_chunk *chunk) {
    return (struct range){chunk->first_launch, chunk->last_launch + UINT64_C(1)};
}

#endif
