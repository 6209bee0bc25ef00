/* The warps that a worker has summarized, by the form of their tokens (token_forms.h) or their log
 * (log_forms.h). Another warp of such a form need not be decoded. */
#ifndef RACETAPE_SUMMARY_KNOWN_WARPS_H
#define RACETAPE_SUMMARY_KNOWN_WARPS_H

#include "analyzer/reader/block_events.h"
#include "analyzer/summary/summary.h"

/* What a summary takes of some events, apart from their global addresses and their tickets. */
struct event_totals {
    struct range shared;
    uint64_t warp_events;
    uint64_t steps; /* As in struct log_decoder. */
    uint32_t gaps;
    enum sync sync;
    bool has_fences, has_cluster_barriers, has_wide_releases;
    struct digest inner, outer; /* As in event_digests.h. */
};

struct global_access {
    uint64_t address;
    struct range extent;
    uint32_t site;
    uint16_t shape; /* The index of the variable from which it follows. */
    uint8_t flags;
};

struct known_warp {
    struct event_totals totals;
    size_t first_access, access_count;
};

/* The last known log of one packet that the warp with some number had. The next is mostly of the
 * same form, and comparing the two costs less than even finding its entries. */
struct last_log {
    size_t place; /* 1 + the index of its known warp, or 0. */
    const struct kernel *kernel;
    uint32_t lanes;
    VECTOR(uint64_t) words;
    VECTOR(uint16_t) variables; /* The words that hold them. */
};

/* Ready when zeroed. */
struct known_warps {
    struct digest_table index;
    VECTOR(struct known_warp) list;
    VECTOR(struct global_access) accesses; /* Their addresses count from their variables. */
    uint32_t misses;                       /* In a row. */
    struct last_log last_logs[RT_BLOCK_WARPS];

    /* Of the present warp. */
    bool is_new; /* It has a form, and is being decoded to be kept. */
    struct digest form;
    size_t first_access, shape_count;
    VECTOR(uint64_t) addresses, tickets;
    VECTOR(const uint64_t *) rows;     /* Of a log's variables. */
    const struct log_decoder *log;     /* NULL if it has tokens. */
    uint16_t shapes[RT_SHAPE_ENTRIES]; /* By the decoder's entry; of a log, its first variable. */
    struct digester digester;
};

/* Before a warp's first event, and the first even before its log is read. NULL if it must be
 * decoded. Valid until the next call. */
const struct known_warp *find_last_log(struct known_warps *known, const struct block_events *events,
                                       unsigned warp);
const struct known_warp *find_known_warp(struct known_warps *known,
                                         const struct block_events *events, unsigned warp);

/* Of the warp that was found, at its own address. */
static inline struct global_access
access_of_known_warp(const struct known_warps *known, const struct known_warp *warp, size_t index) {
    struct global_access access = known->accesses.items[warp->first_access + index];
    uint64_t base = known->addresses.items[access.shape];
    access.address += base;
    access.extent = (struct range){access.extent.start + base, access.extent.end + base};
    return access;
}

/* While `is_new`: for each of the warp's global accesses, and after its last event. */
void note_global_access(struct known_warps *known, const struct rt_event *event,
                        struct global_access access);
void keep_known_warp(struct known_warps *known, const struct event_totals *totals);

void known_warps_release(struct known_warps *known);

#endif
