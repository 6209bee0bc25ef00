/* The recorder's memory on the GPU, as the host and the device code both see it. The host
 * allocates it, zeroed, once for each context. It holds in turn:
 *
 *   struct device_state  with the ring through which packets reach the host
 *   the page table       to foresee faults
 *   annotation tables    for the binary engine, each at a multiple of TABLE_UNIT
 *   struct predictors    for the inline engine, to predict one block's log from others'
 *   struct wait_mark     for the inline engine, to show where lanes wait
 *   struct seen_table    for the inline engine, to tell redundant accesses
 *   struct warp_slot     for the binary engine, one for each warp that the GPU can hold
 *
 * Padding keeps fields that different warps write in different cache lines. */
#ifndef RACETAPE_ABI_STATE_H
#define RACETAPE_ABI_STATE_H

#include "racetape/logs.h"
#include "recorder/abi/faults.h"
#include "recorder/abi/probes.h"
#include "recorder/abi/seen_table.h"
#include "recorder/abi/site_annotations.h"

enum {
    PAGE_WORDS = 256,
    LONGEST_PACKET = 1008,
    /* Packets start on a host cache line, which spares the bus partial writes. */
    RING_ALIGN_WORDS = 8,
    POOL_WAIT_NS = 2000,
    /* A free slot's owner is the number of the multiprocessor that used it last. */
    MAX_SM = 0xffff,
};

/* The last access of one instruction, against which its next one is predicted. */
struct shape_entry {
    uint64_t key;      /* The token's first word, without its type and entry. */
    uint64_t position; /* Of the token that holds the last access. */
    uint64_t address;  /* Of the first lane. */
    uint32_t lanes;
    int32_t lane_stride; /* Or FIRST_PATTERN plus an index into `patterns`. */
};

struct pattern_entry {
    uint64_t position; /* Of the token that defined it. */
    uint32_t lanes;
    uint32_t hash;
};

/* Below every stride that a token can hold. */
#define FIRST_PATTERN INT32_MIN

/* See recorder/device/encoder.h. Positions count the words that an encoder ever wrote, so one store
 * to `forgotten_at` frees all entries. */
struct encoder {
    uint64_t end;
    uint64_t page_start;
    uint64_t ordered_at;   /* Tokens before this lie behind a synchronising event. */
    uint64_t forgotten_at; /* Entries from before this are free. */
    uint32_t entries_used;
    uint32_t next_pattern;
    uint64_t header[RT_PACKET_HEADER_WORDS]; /* Of the next packet, without its length. */
    uint64_t padding[5];
    uint64_t page[PAGE_WORDS];
    struct shape_entry entries[RT_SHAPE_ENTRIES];
    struct pattern_entry patterns[RT_LANE_PATTERNS];
    int32_t offsets[RT_LANE_PATTERNS][RT_WARP_LANES];
};

/* Lanes whose last site still matters; see recorder/device/last_sites.h. */
struct last_site {
    uint32_t lanes;
    uint32_t site;
    uint32_t read_site;     /* Of the strong read whose ticket is still to be taken, or 0. */
    uint32_t pending_paths; /* The path summaries of the rounds that only repeated that read. */
};

struct last_sites {
    uint32_t lanes; /* Of the whole list. No lane is in two of its items. */
    uint32_t count;
    uint64_t padding[15];
    struct last_site list[RT_WARP_LANES];
    uint64_t read_addresses[RT_WARP_LANES];
};

/* The barrier that a lane has reached last, in a word. */
#define WAIT_SITE 0, 32 /* 0 once the lane is known to have passed it. */
#define WAIT_BARRIER 32, 4
#define WAIT_HAS_MET_PART 36, 1 /* This or an earlier one was for a part of the block. */
#define WAIT_ARRIVALS 37, 27

/* A warp owns a slot from its start to its exit. */
struct warp_slot {
    uint32_t lock;         /* Between diverged parts of the warp; away from what they all read. */
    uint64_t without_slot; /* A warp whose home this is, and which need not search. */
    uint64_t padding[14];
    uint64_t owner;
    uint32_t live_lanes;
    uint32_t last_used; /* The slot that the hardware warp of this one used last. */
    const struct annotation_table *table; /* NULL if the kernel needs none. */
    struct device_state *state;
    struct encoder encoder;
    struct last_sites last_sites;
    uint64_t waits[RT_WARP_LANES];
};

/* With a timeout, a lane of the inline engine has one while it waits at a barrier. It is found by
 * the hardware's numbers, so after preemption it may be lost, but is never left behind. */
struct wait_mark {
    uint32_t site; /* 0 if nobody waits. */
    uint32_t clock;
    uint64_t place; /* Its block and warp as in a packet's word 1, and MARK_GRID. */
};

#define MARK_GRID 45, 19
enum {
    MARKS_PER_SM = 64 * RT_WARP_LANES,
    MARK_COUNT = 256 * MARKS_PER_SM,
};

/* The pool: a ring of words in pinned host memory. Positions count words and never wrap. */
struct device_ring {
    uint64_t *words;
    const uint64_t *drained; /* Written by the host. */
    uint64_t capacity;       /* A power of two. */
    uint64_t padding[13];
    uint64_t reserved;
    uint64_t more_padding[15];
    uint64_t known_drained; /* Spares most warps a read across the bus. */
    uint64_t last_padding[15];
};

enum {
    PREDICTOR_COUNT = 16,
    EXIT_COUNTERS = 128,
    PREDICTION_CELLS = 40,
};

struct predicted_cell {
    uint64_t origin;
    uint64_t steps; /* Along x and y, in a half each. */
};

/* For the warps of one number in their blocks; see recorder/device/prediction.h. */
struct prediction {
    uint64_t state; /* 0, then the launch's tag, or its complement if there is no prediction. */
    uint64_t padding[15];
    uint64_t arrivals;           /* Of reference warps. */
    uint64_t forms[RT_TEACHERS]; /* Hashes of their packets, without the bases of rows. */
    uint64_t more_padding[11];
    struct predicted_cell cells[PREDICTION_CELLS][RT_WARP_LANES];
    uint64_t steps_along_z[PREDICTION_CELLS][RT_WARP_LANES];
    uint64_t logs[RT_TEACHERS][PREDICTION_CELLS][RT_WARP_LANES];
};

/* Serves one launch at a time. */
struct predictor {
    uint64_t counters[EXIT_COUNTERS][16]; /* Of exited and of predicted threads. */
    uint64_t total;
    uint64_t padding[15];
    struct prediction predictions[RT_BLOCK_WARPS];
};

struct predictors {
    uint64_t owners[PREDICTOR_COUNT]; /* 1 + a launch's %gridid, or 0. */
    uint64_t lock;                    /* For claiming one. */
    uint64_t padding[15];
    struct predictor list[PREDICTOR_COUNT];
};

struct device_state {
    struct device_ring ring;
    uint32_t slot_count;
    uint32_t warps_per_sm;
    const char *host_tables;    /* Pinned memory that has each table at the same offset. */
    const uint32_t *host_pages; /* The page table in pinned memory. */
    const uint64_t *host_permits;
    uint32_t block_step;
    uint32_t false_alarms; /* Of doubtful accesses that did not fault. */
    uint32_t padding[22];
    uint64_t last_ticket;
    uint64_t more_padding[15];
    struct probe_state probes;
};

/* A launch's callback data is one word, so that a launch needs no copy to the GPU. The nodes of a
 * graph can only share one such word; in the ring, a packet names its launch by the serial and the
 * low bits of %gridid, which the drain replaces by the launch. */
#define CALLBACK_GENUINE 0, 1
#define CALLBACK_TABLE 1, 16 /* In units, or one of enum table_number. */
#define CALLBACK_STATE 17, 27
#define CALLBACK_SERIAL 44, 20
#define RING_PACKET_SERIAL 0, 20
#define RING_PACKET_IS_INLINE 20, 1 /* Then the serial's place has more bits of %gridid. */
#define RING_PACKET_KIND 21, 2
#define RING_PACKET_GRID 43, 20
enum {
    NO_CALLBACKS = 2, /* A word that is not valid, for a launch that is left out. */
    STATE_ALIGN_BITS = 21,
    PAGES_OFFSET = PAGE_TABLE_BYTES, /* Only the host has the directory that would lie there. */
    TABLE_UNIT = 256,
    TABLES_BYTES = TABLE_UNIT << 16,
    MARKS_OFFSET = TABLES_BYTES + sizeof(struct predictors),
    SEEN_OFFSET = MARKS_OFFSET + MARK_COUNT * sizeof(struct wait_mark),
    SLOTS_OFFSET = SEEN_OFFSET + sizeof(struct seen_table),
};

/* The directory is a table at the start of the pinned memory. For the first site of each kernel in
 * a graph, it has 1 + the number of the kernel's table. */
enum table_number {
    NO_TABLE,
    SEE_DIRECTORY,
    DIRECTORY_CAPACITY = 1 << 16,
    FIRST_TABLE = DIRECTORY_CAPACITY * sizeof(struct annotation) / TABLE_UNIT + 1,
};

RT_INLINE uint64_t callback_word(uint64_t state, uint32_t table, uint32_t serial) {
    return rt_pack(1, CALLBACK_GENUINE) | rt_pack(table, CALLBACK_TABLE) |
           rt_pack(state >> STATE_ALIGN_BITS, CALLBACK_STATE) | rt_pack(serial, CALLBACK_SERIAL);
}

RT_INLINE uint64_t state_address(uint64_t word) {
    return rt_unpack(word, CALLBACK_STATE) << STATE_ALIGN_BITS;
}

RT_INLINE struct predictors *predictors_of(struct device_state *state) {
    return (struct predictors *)((char *)state + TABLES_BYTES);
}

RT_INLINE struct seen_table *seen_table_of(struct device_state *state) {
    return (struct seen_table *)((char *)state + SEEN_OFFSET);
}

RT_INLINE uint32_t *page_entry(struct device_state *state, uint64_t address) {
    return (uint32_t *)((char *)state + PAGES_OFFSET) + rt_unpack(address, ADDRESS_PAGE_ENTRY);
}

/* The inline engine has no callback data. A graph's node has the same tag each time. */
RT_INLINE uint64_t inline_launch_tag(uint64_t grid_id) {
    return rt_pack(grid_id, RING_PACKET_GRID) | rt_pack(grid_id >> 20, RING_PACKET_SERIAL) |
           rt_pack(1, RING_PACKET_IS_INLINE);
}

/* Bit 63 of a ring word flips with each lap, so a word shows by itself that it has arrived and
 * the GPU needs no fence. */
RT_INLINE uint64_t ring_lap_bit(uint64_t position, uint64_t capacity) {
    return position & capacity ? 0 : UINT64_C(1) << 63;
}

RT_INLINE uint32_t ring_footprint(uint32_t packet_words) {
    return (packet_words + RING_ALIGN_WORDS - 1) / RING_ALIGN_WORDS * RING_ALIGN_WORDS;
}

/* A lane's wait word after it has reached a barrier. `threads` is 0 for the whole block. */
RT_INLINE uint64_t next_wait(uint64_t last, uint32_t site, uint32_t barrier, uint32_t threads) {
    return ((last + rt_pack(1, WAIT_ARRIVALS)) & -rt_pack(1, WAIT_HAS_MET_PART)) |
           rt_pack(threads != 0, WAIT_HAS_MET_PART) | rt_pack(barrier, WAIT_BARRIER) | site;
}

RT_INLINE uint32_t site_of_pc(uint64_t pc) {
    return (uint32_t)(pc >> 4);
}

#endif
