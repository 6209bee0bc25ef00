/* What happened on the host, and the tables that give the GPU's events their meaning.
 * racetape-trace(5) describes each field. Ids count from 1 within a part; 0 means none. */
#ifndef RACETAPE_RECORDS_H
#define RACETAPE_RECORDS_H

#include "racetape/kernels.h"
#include "racetape/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum rt_record_kind {
    RT_RECORD_RUN = 1,
    RT_RECORD_EXIT = 2,
    RT_RECORD_PROCESS = 3,
    RT_RECORD_FAILURE = 4,
    RT_RECORD_CONTEXT = 5,
    RT_RECORD_FRAME = 6,
    RT_RECORD_STACK = 7,
    RT_RECORD_KERNEL = 8,
    RT_RECORD_SITE = 9,
    RT_RECORD_VARIABLE = 10,
    RT_RECORD_LAUNCH = 11,
    RT_RECORD_LAUNCH_FAILED = 12,
    RT_RECORD_ALLOCATION = 13,
    RT_RECORD_FREE = 14,
    RT_RECORD_SYNC = 15,
    RT_RECORD_API_ERROR = 16,
    RT_RECORD_STREAM = 17,
    RT_RECORD_TRANSFER = 18,
    RT_RECORD_EVENT_RECORD = 19,
    RT_RECORD_EVENT_WAIT = 20,
    RT_RECORD_GRAPH_EDGE = 21,
    RT_RECORD_GRAPH_LAUNCH = 22,
    RT_RECORD_UNSEEN = 23,
    RT_RECORD_STEP = 24,
    RT_RECORD_TENSOR_MAP = 25,
    RT_RECORD_LIMIT = 26,
    RT_RECORD_STALL = 27,
    RT_RECORD_WAITER = 28,
    RT_RECORD_TIMING = 29,
    RT_RECORD_SAMPLES = 30,
    RT_RECORD_EXCERPT = 31,
    RT_RECORD_DIGEST = 32,
    RT_RECORD_CLASH = 33,
    RT_RECORD_COMPARED = 34,
    RT_RECORD_PASS = 35,
    RT_RECORD_CONSTANT_READ = 36,
    RT_RECORD_TENSOR_USE = 37,
    RT_RECORD_FAULT = 38,
    RT_RECORD_TENSOR_ARGUMENT = 39,
    RT_RECORD_VALUE_WAIT = 40,
    RT_RECORD_HOST_ACCESS = 41,
    RT_RECORD_API_OUTCOME = 42,
    RT_RECORD_SECTION = 43,
    RT_RECORD_SUBALLOCATION = 44,
    RT_RECORD_MOVE = 45,
};

enum rt_launch_flag {
    RT_LAUNCH_EARLY = 1, /* It may start before the previous one in its stream has ended. */
    /* A kernel in the body of a graph's conditional node has no events of its own. Each time that
     * it ran is a further launch with its place in the graph. */
    RT_LAUNCH_CONDITIONAL = 2,
    RT_LAUNCH_CONDITIONAL_RUN = 4,
    RT_LAUNCH_MAY_BE_ORIGINAL = 8, /* Only such a launch gets repeats. */
};

/* Why a launch was left out on purpose. */
enum rt_omission {
    RT_RECORDED = 0,
    RT_OMITTED_BY_NAME = 1,
    RT_OMITTED_BY_COUNT = 2,
    RT_OMITTED_BY_RANGE = 3, /* Of NVTX, or from cudaProfilerStart to cudaProfilerStop. */
    RT_OMITTED_BY_BUDGET = 4,
    RT_OMITTED_BY_SIZE = 5,
};

enum rt_limit_kind {
    RT_LIMIT_STOPPED = 1, /* Nothing later was kept. */
    RT_LIMIT_DROPPED = 2, /* What came before was deleted. */
};

enum rt_stall_cause {
    RT_STALL_TIMEOUT = 1,
    RT_STALL_SIGNAL = 2,
    RT_STALL_FAULT = 3,
};

enum rt_memory {
    RT_MEMORY_DEVICE = 1,
    RT_MEMORY_HOST = 2,
    RT_MEMORY_MANAGED = 3,
};

enum rt_allocation_flag {
    RT_ALLOCATION_BLANK = 1,      /* The program asked for it, and only the GPU can write it. */
    RT_ALLOCATION_REQUESTED = 2,  /* The program asked for just these bytes. */
    RT_ALLOCATION_REGISTERED = 4, /* The program's own memory, which it has pinned. */
};

enum rt_free_flag {
    RT_FREE_WITHOUT_WAIT = 1, /* The call does not wait for the GPU, whatever the memory. */
};

/* Those that divide the driver's allocations. */
enum rt_allocator {
    RT_ALLOCATOR_NVTX = 1, /* Any that describes itself through NVTX. */
    RT_ALLOCATOR_TORCH = 2,
    RT_ALLOCATOR_TORCH_PINNED = 3,
    RT_ALLOCATOR_CUPY = 4,
    RT_ALLOCATOR_COUNT,
};

enum rt_sub_action {
    RT_SUB_ALLOCATE = 1, /* It ends those that it overlaps. */
    RT_SUB_FREE = 2,
    RT_SUB_HEAP = 3, /* Nothing in the range is handed out. */
    RT_SUB_HEAP_END = 4,
    RT_SUB_WRITTEN = 5,  /* In a way that the trace does not show. */
    RT_SUB_FOLLOWED = 6, /* From here on, all that the allocator does is recorded. */
    RT_SUB_GRAPH = 7,    /* In a base: a graph was launched. */
};

enum rt_process_flag {
    RT_PROCESS_CHECKS_LEAKS = 1,
};

enum rt_stream_kind {
    RT_STREAM_BLOCKING = 0,
    RT_STREAM_NON_BLOCKING = 1,
    RT_STREAM_LEGACY = 2,
};

enum rt_transfer_flag {
    RT_TRANSFER_SYNCHRONOUS = 1,
    RT_TRANSFER_INEXACT = 2, /* Only its first slice is described. */
    /* That side is no pageable memory, even if no allocation holds it. */
    RT_TRANSFER_FROM_DEVICE = 4,
    RT_TRANSFER_TO_DEVICE = 8,
    RT_TRANSFER_BATCHED = 16,         /* The copies of a batch run in any order. */
    RT_TRANSFER_CONTINUES_BATCH = 32, /* Of the stream's last copy. */
    RT_TRANSFER_READS_IN_CALL = 64,   /* Its source has been read when the call returns. */
    RT_TRANSFER_SIGNAL = 128,         /* A write of one value, which others may wait for. */
};

/* When the event of a launch's attribute fires. Otherwise an event follows the end of all work. */
enum rt_event_use_flag {
    RT_EVENT_AT_TRIGGER = 1, /* A kernel that follows it can still wait for the whole grid. */
    RT_EVENT_AT_START = 2,
};

enum rt_wait_condition {
    RT_WAIT_AT_LEAST = 0, /* As a signed difference. */
    RT_WAIT_EQUAL = 1,
    RT_WAIT_AND = 2,
    RT_WAIT_NOR = 3,
};

enum rt_edge_flag {
    RT_EDGE_PROGRAMMATIC = RT_EVENT_AT_TRIGGER,
    RT_EDGE_AT_START = RT_EVENT_AT_START,
    /* These are about the body that begins at the node `to`. */
    RT_EDGE_BODY_LOOPS = 4,
    RT_EDGE_BODY_HAS_KERNELS = 8,
};

enum rt_unseen_kind {
    RT_UNSEEN_WAIT = 1,
    RT_UNSEEN_WRITES = 2,
    RT_UNSEEN_WRITER = 3, /* Another process or device, from here on. */
    RT_UNSEEN_PEER = 4,   /* The process shares memory or events with one. */
};

enum rt_outcome {
    RT_OUTCOME_RETRIED = 1, /* A later call has done what the failed one was to do. */
    RT_OUTCOME_IGNORED = 2, /* A graph was launched although its update had failed. */
};

enum rt_host_access_flag {
    RT_HOST_WRITE = 1,
    RT_HOST_POLL = 2,     /* It was repeated until the value changed. */
    RT_HOST_COMPARED = 4, /* It was found at a wait, and the stack is that of the wait. */
    /* The others are no accesses. */
    RT_HOST_CLOSED = 8,  /* All are seen during `launch`. No size: to any managed memory. */
    RT_HOST_OPENED = 16, /* Further ones may be missing. */
    RT_HOST_UNSEEN = 32, /* None can be seen in this process. */
};

enum rt_section_kind {
    RT_SECTION_TEST = 1,
    RT_SECTION_RANGE = 2, /* Of NVTX. */
};

enum rt_api {
    RT_API_DRIVER = 1,
    RT_API_RUNTIME = 2,
};

struct rt_run {
    const char *command;
    const char *version;
    const char *selection; /* The options by which work was left out. */
    uint64_t launchers;    /* How many share the trace, if more than one. */
};

struct rt_exit {
    uint64_t status, signal, parts;
};

struct rt_process {
    uint64_t pid;
    const char *program;
    uint64_t kinds; /* Bit N: the recorder writes every record of kind N that the run calls for. */
    const char *host;
    uint64_t rank; /* 1 + its rank in a parallel job, or 0. */
    uint64_t flags;
};

struct rt_failure {
    const char *message;
};

struct rt_context {
    uint64_t id;
    const char *device;
    uint64_t architecture;
};

enum {
    RT_MAX_CODE_BYTES = 240,
};

/* The module of a frame of Python. */
#define RT_PYTHON_MODULE "<python>"

struct rt_frame {
    uint64_t id, caller;
    const char *function, *file;
    uint64_t line;
    const char *text, *module;
    uint64_t offset;
    uint64_t code_hash; /* Stands in for a text that was left out on purpose. */
};

enum {
    RT_EXCERPT_CONTEXT = 4, /* The lines on either side of a frame's own. */
};

struct rt_excerpt {
    const char *file;
    uint64_t line;
    const char *text;
};

struct rt_stack {
    uint64_t id, frame;
};

/* A test, or an NVTX range within a test or another range. All that have the same names from the
 * outermost on are one section. A call names the innermost in which it was made. */
struct rt_section {
    uint64_t id, outer, kind;
    const char *name, *domain;
};

struct rt_variable {
    uint64_t kernel;
    const char *name;
    uint64_t space, address, size;
};

/* Zero outside a graph. */
struct rt_graph_place {
    uint64_t launch, node;
};

struct rt_launch {
    uint64_t id, kernel, context, stream, stack, flags;
    uint64_t grid[3], block[3], cluster[3];
    struct rt_graph_place graph;
    uint64_t omission;   /* enum rt_omission */
    uint64_t block_step; /* Above 1, only the blocks of rt_is_sampled are recorded. */
    uint64_t only_space; /* Unless 0, accesses to the other space may be missing. */
    uint64_t section;
    uint64_t original; /* Unless 0, it is a repeat: it has that launch's events, and no packets. */
    uint64_t moves;    /* How many of these records follow a repeat's. */
};

/* In a repeat, the global addresses of the sites with this pointer lie so much further on. */
struct rt_move {
    uint64_t launch, pointer;
    uint64_t distance; /* Modulo 2^64. */
};

struct rt_launch_failed {
    uint64_t launch;
};

struct rt_allocation {
    uint64_t address, size, memory, stack, flags, stream;
    struct rt_graph_place graph;
    uint64_t physical; /* Mappings of the same physical memory have one value other than 0. */
    uint64_t context;  /* With which it goes, if known. */
    uint64_t section;
};

struct rt_free {
    uint64_t address, stack, stream, flags;
    struct rt_graph_place graph;
    uint64_t section;
};

/* What an allocator does within the driver's allocations. */
struct rt_suballocation {
    uint64_t allocator, action, address, size;
    uint64_t padding; /* By which the allocator has rounded the size up. */
    uint64_t stack, section;
};

struct rt_sync {
    uint64_t context, stream;
};

struct rt_api_error {
    uint64_t api;
    const char *function;
    uint64_t code;
    const char *name;
    uint64_t stack, section;
};

/* What the program made of one earlier api_error with this stack and code. */
struct rt_api_outcome {
    uint64_t stack, code, kind;
};

struct rt_stream {
    uint64_t id, kind;
};

/* A copy, or a fill, which has no source. */
struct rt_transfer {
    uint64_t context, stream, stack, flags;
    uint64_t width, height;
    uint64_t source, source_pitch, target, target_pitch;
    struct rt_graph_place graph;
    uint64_t depth, source_slice_pitch, target_slice_pitch;
    uint64_t value; /* Of a signal. */
    uint64_t section;
};

struct rt_event_use {
    uint64_t event, context, stream, flags;
    struct rt_graph_place graph;
};

/* A stream waits until the value in memory meets the condition. */
struct rt_value_wait {
    uint64_t context, stream, address, size, value, condition;
    struct rt_graph_place graph;
};

struct rt_graph_edge {
    uint64_t graph, from, to, flags;
    uint64_t body; /* The node at which the innermost conditional body around `to` begins. */
};

struct rt_graph_launch {
    uint64_t id, graph, context, stream;
};

struct rt_unseen {
    uint64_t kind, context, stream;
    struct rt_graph_place graph;
    uint64_t address; /* Unless 0, a writer reaches only the allocation that holds it. */
};

enum {
    RT_TENSOR_DIMENSIONS = 5,
};

/* A tiled tensor map, as the program encoded it. */
struct rt_tensor_map {
    uint64_t fingerprint, address, element_bytes, rank, swizzle_bytes;
    uint64_t sizes[RT_TENSOR_DIMENSIONS], strides[RT_TENSOR_DIMENSIONS];
    uint64_t box[RT_TENSOR_DIMENSIONS], steps[RT_TENSOR_DIMENSIONS];
};

/* The tensor map in a launch's parameters. A fingerprint of 0 stands for a map that is not set. */
struct rt_tensor_argument {
    uint64_t launch, parameter, fingerprint;
};

/* The size limit was reached. With RT_LIMIT_DROPPED, the launches up to `launch` are gone. */
struct rt_limit {
    uint64_t kind, launch;
};

/* The launch had not ended when the program did. */
struct rt_stall {
    uint64_t launch, cause;
};

/* Lanes of a stalled launch that wait at the barrier with the site key `site`. */
struct rt_waiter {
    uint64_t launch, block, warp, lanes, site;
};

/* These two come from a profile. */
struct rt_timing {
    const char *kernel;
    uint64_t launches, nanoseconds;
};

struct rt_samples {
    const char *kernel, *file;
    uint64_t line, all, at_memory, at_barriers;
};

/* Of what a launch stored to global memory. */
struct rt_digest {
    uint64_t launch, values, placement;
};

/* Two sites stored different values to one word, and may have raced. */
struct rt_clash {
    uint64_t launch, spans_launches, space, address;
    uint64_t frames[2], values[2];
};

/* The launch has no clashes but its records. */
struct rt_compared {
    uint64_t launch, clashes, with_other_launches;
};

/* A side of the race that is being confirmed is about to make its access. */
struct rt_pass {
    uint64_t launch, side, address, value, value_bytes;
};

/* By the host itself, to pinned or managed memory that outstanding work may use. */
struct rt_host_access {
    uint64_t address, size, flags, stack, launch, section;
};

struct rt_record {
    enum rt_record_kind kind;
    union {
        struct rt_run run;
        struct rt_exit exit;
        struct rt_process process;
        struct rt_failure failure;
        struct rt_context context;
        struct rt_frame frame;
        struct rt_stack stack;
        struct rt_kernel kernel;
        struct rt_site site;
        struct rt_variable variable;
        struct rt_launch launch;
        struct rt_launch_failed launch_failed;
        struct rt_allocation allocation;
        struct rt_free free;
        struct rt_sync sync;
        struct rt_api_error api_error;
        struct rt_stream stream;
        struct rt_transfer transfer;
        struct rt_event_use event_use;
        struct rt_graph_edge graph_edge;
        struct rt_graph_launch graph_launch;
        struct rt_unseen unseen;
        struct rt_step step;
        struct rt_tensor_map tensor_map;
        struct rt_limit limit;
        struct rt_stall stall;
        struct rt_waiter waiter;
        struct rt_timing timing;
        struct rt_samples samples;
        struct rt_excerpt excerpt;
        struct rt_digest digest;
        struct rt_clash clash;
        struct rt_compared compared;
        struct rt_pass pass;
        struct rt_host_access host_access;
        struct rt_constant_read constant_read;
        struct rt_tensor_use tensor_use;
        struct rt_fault fault;
        struct rt_tensor_argument tensor_argument;
        struct rt_value_wait value_wait;
        struct rt_api_outcome api_outcome;
        struct rt_section section;
        struct rt_suballocation suballocation;
        struct rt_move move;
    };
};

/* The unread rest of a chunk's content. */
struct rt_cursor {
    const uint8_t *next, *end;
};

/* Reads the next record of a known kind. Its strings point into the chunk and are never NULL. */
enum rt_status rt_next_record(struct rt_cursor *cursor, struct rt_record *record);

/* Of the code on the frame's line, whether the frame has its text or only `code_hash`. Spacing and
 * a comment at the end do not count. */
uint64_t rt_code_hash(const struct rt_frame *frame);

/* For printing any record: its fields by index, until this returns false. */
struct rt_field {
    const char *name;
    const char *text; /* NULL for a number. */
    uint64_t number;
};

const char *rt_record_name(const struct rt_record *record);
bool rt_record_field(const struct rt_record *record, size_t index, struct rt_field *field);

#ifdef __cplusplus
}
#endif

#endif
