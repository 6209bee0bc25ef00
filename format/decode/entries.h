/* One entry of a warp's log, and the events that the steps of its stretch make of its cells.
 *
 * One event has one site, one set of flags and one stride from round to round, and its lanes lie
 * within 31 bits of the first. So the functions that make an event take as many of the given lanes
 * as fit, always with the first, and the caller asks again for the others. */
#ifndef RACETAPE_DECODE_ENTRIES_H
#define RACETAPE_DECODE_ENTRIES_H

#include "format/decode/steps.h"
#include "racetape/events.h"

enum {
    OFFSET_PAGE_WORDS = 4096,
};

/* Holds the offsets of irregular shapes, in pages so that they never move. Empty when zeroed. */
struct shape_pool {
    VECTOR(uint64_t *) pages;
    size_t used_words;
};

void shape_pool_release(struct shape_pool *pool);

struct log_cell {
    struct rt_row row;
    struct rt_shape shape; /* Caches that of the last access through this cell, if it has lanes. */
    int64_t first;         /* The value in the first of those lanes. */
};

struct log_entry {
    const struct log_stretch *stretch;
    struct shape_pool *pool;
    bool has_one_path; /* For all lanes. */
    bool has_runs;     /* Each step can give all its rounds as one event. */
    bool is_cut;       /* Some lanes have run only its first steps. */
    uint32_t length;   /* In cells. */
    /* Where each cell's words begin, and the last ends. */
    const uint64_t *rows[RT_ENTRY_CELLS + 1];
    uint32_t cached_bits; /* Which of the next are set, as a mask. */
    uint32_t lanes_of_bit[RT_PATH_BITS + 1];
    int64_t paths[RT_WARP_LANES]; /* Only the first if there is one. */
    struct log_cell cells[RT_ENTRY_CELLS];
};

/* Returns the word after the entry, or NULL if it is damaged. */
const uint64_t *entry_end(const uint64_t *words, const uint64_t *end);

/* These three take an entry that entry_end has accepted. The first tells how many steps it stands
 * for, in the lane with the most rounds. The others are false if it fits no stretch, and the last
 * loads only what entry_lanes_with_bit needs. */
uint64_t entry_count_steps(const struct code_table *table, const uint64_t *words,
                           const uint64_t *end);
bool entry_load(struct log_entry *entry, const struct code_table *table, const uint64_t *words,
                const uint64_t *end);
bool entry_load_path(struct log_entry *entry, const struct code_table *table, const uint64_t *words,
                     const uint64_t *end);

uint32_t entry_find_lanes_of_bit(struct log_entry *entry, unsigned bit);

/* `bit` is 1 + a place in the path. All lanes have bit 0. */
static inline uint32_t entry_lanes_with_bit(struct log_entry *entry, unsigned bit) {
    return entry->cached_bits >> bit & 1 ? entry->lanes_of_bit[bit]
                                         : entry_find_lanes_of_bit(entry, bit);
}

/* Those of `lanes` that run more than `rounds`, and the fewest rounds that any of them runs. */
uint32_t entry_lanes_beyond(const struct log_entry *entry, uint32_t lanes, uint32_t rounds,
                            uint32_t *fewest);

/* Of `lanes`, those that are on the same side of `mask` as the first. */
static inline uint32_t lanes_like_first(uint32_t lanes, uint32_t mask) {
    return lanes & (lanes & -lanes & mask ? mask : ~mask);
}

/* Clears all else by hand: compilers would use a string instruction, which is slow to start. */
static inline void reset_event(struct rt_event *event, enum rt_event_kind kind, uint32_t lanes) {
    event->kind = kind;
    event->shape = (struct rt_shape){.lanes = lanes};
    event->address = event->operands[0] = event->operands[1] = 0;
    event->site = event->count = event->argument = event->operand_count = 0;
    event->stride = 0;
    event->byte_mask = 0;
    event->flags = event->entry = 0;
    event->continues = false;
    event->all_operands = NULL;
}

enum decoded {
    DECODED_EVENT,
    DECODED_NOTHING, /* The event's lanes do nothing. */
    DECODED_DAMAGE,
    DECODED_NO_MEMORY,
};

/* An access of `count` rounds from `round` on. */
enum decoded entry_make_access(struct log_entry *entry, const struct log_step *step, uint32_t lanes,
                               uint32_t round, uint32_t count, struct rt_event *event);

/* The step's address cell in that round. It narrows `lanes` to those that have the first's value.
 */
uint64_t entry_value(const struct log_entry *entry, const struct log_step *step, uint32_t round,
                     uint32_t *lanes);

/* The access of a step of the kind RT_STEP_MATRIX. */
enum decoded entry_make_matrix(struct log_entry *entry, const struct log_step *step, uint32_t lanes,
                               uint32_t round, struct rt_event *event);

/* Any other event. It points to `operands`, which get its operands. */
enum decoded entry_make_event(struct log_entry *entry, const struct log_step *step, uint32_t lanes,
                              uint64_t operands[MAX_LOGGED_OPERANDS], struct rt_event *event);

#endif
