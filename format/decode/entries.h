/* One entry of a warp's log, and the events that the steps of its stretch make of its cells.
 *
 * One event has one site, one set of flags and one stride from round to round, and its lanes lie
 * within 31 bits of the first. So the functions that make an event take as many of the given lanes
 * as fit, always with the first, and the caller asks again for the others. */
#ifndef RACETAPE_DECODE_ENTRIES_H
#define RACETAPE_DECODE_ENTRIES_H

#include "format/decode/rows.h"
#include "format/decode/steps.h"
#include "support/bits.h"

enum {
    OFFSET_PAGE_WORDS = 4096,
};

/* Holds the offsets of irregular shapes, in pages so that they never move. Empty when zeroed. */
struct shape_pool {
    VECTOR(uint64_t *) pages;
    size_t used_words;
};

void shape_pool_release(struct shape_pool *pool);

struct log_entry {
    const struct log_stretch *stretch;
    struct shape_pool *pool;
    bool has_one_count; /* All lanes run the same rounds. */
    bool has_runs;      /* Each step can give all its rounds as one event. */
    bool is_cut;        /* Some lanes have run only its first steps. */
    uint32_t length;    /* In cells. */
    /* These three are masks with a bit as entry_lanes_with_bit takes it. */
    uint32_t common_bits, mixed_bits; /* That all lanes have, and that only some may have. */
    uint32_t cached_bits;             /* Those of the second that `lanes_of_bit` has. */
    uint32_t shaped_cells;            /* Those that have one of `shapes`, as a mask. */
    const uint64_t *end;
    /* Where each cell's words begin, and the last ends. A row is read only when a step needs it. */
    const uint64_t *rows[RT_ENTRY_CELLS + 1];
    int64_t paths[RT_WARP_LANES];  /* Only the first if all lanes have that. */
    uint32_t taken[RT_WARP_LANES]; /* Their low halves, if they differ. */
    uint32_t lanes_of_bit[RT_PATH_BITS + 1];
    struct placed_shape shapes[RT_ENTRY_CELLS]; /* Of the last access through each irregular row. */
};

/* Returns the word after the entry, or NULL if it is damaged. */
static inline const uint64_t *entry_end(const uint64_t *words, const uint64_t *end) {
    uint64_t length = rt_unpack(*words++, RT_ENTRY_LENGTH);
    for (uint64_t cell = 1; cell < length; cell++)
        if (words == end || !(words = skip_row(words, end)))
            return NULL;
    return length <= RT_ENTRY_CELLS ? words : NULL;
}

/* These three take an entry that entry_end has accepted. The first tells how many steps it stands
 * for, in the lane with the most rounds. The others are false if it fits no stretch, and the last
 * loads only what entry_lanes_with_bit needs. A stretch is as stretch_of_header gives it. */
uint64_t entry_count_steps(const struct log_stretch *stretch, const uint64_t *words,
                           const uint64_t *end);
bool entry_load(struct log_entry *entry, const struct log_stretch *stretch, const uint64_t *words,
                const uint64_t *end);
bool entry_load_path(struct log_entry *entry, const struct code_table *table, const uint64_t *words,
                     const uint64_t *end);

static inline bool has_cell(const struct log_entry *entry, unsigned cell) {
    return cell - 1 < entry->length - 1;
}

/* Cell 0 and those that the entry lacks are 0. */
static ALWAYS_INLINE struct rt_row entry_row(const struct log_entry *entry, unsigned cell) {
    struct rt_row row = {.lanes = UINT32_MAX};
    if (has_cell(entry, cell))
        read_row(entry->rows[cell], entry->end, &row);
    return row;
}

/* `bit` is 1 + a place in the path. All lanes have bit 0. Lanes outside the entry may have any. */
static inline uint32_t entry_lanes_with_bit(struct log_entry *entry, unsigned bit) {
    if (!(entry->mixed_bits >> bit & 1))
        return -(entry->common_bits >> bit & 1);
    if (!(entry->cached_bits >> bit & 1))
        entry->lanes_of_bit[bit] = lanes_with_bits(entry->taken, 1U << bit >> 1);
    entry->cached_bits |= 1U << bit;
    return entry->lanes_of_bit[bit];
}

/* Those of `lanes` that run more than `rounds`, and the fewest rounds that any of them runs. */
static inline uint32_t entry_lanes_beyond(const struct log_entry *entry, uint32_t lanes,
                                          uint32_t rounds, uint32_t *fewest) {
    if (entry->has_one_count) {
        *fewest = (uint32_t)rt_unpack((uint64_t)entry->paths[0], RT_PATH_ROUNDS);
        return *fewest > rounds ? lanes : 0;
    }
    uint32_t beyond = 0;
    *fewest = UINT32_MAX;
    FOR_EACH_BIT (lane, lanes) {
        uint32_t own = (uint32_t)rt_unpack((uint64_t)entry->paths[lane], RT_PATH_ROUNDS);
        beyond |= (uint32_t)(own > rounds) << lane;
        *fewest = own > rounds && own < *fewest ? own : *fewest;
    }
    return beyond;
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
