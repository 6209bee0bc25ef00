/* One entry of a warp's log, and the events that its steps make of its cells. */
#ifndef RACETAPE_DECODE_ENTRIES_H
#define RACETAPE_DECODE_ENTRIES_H

#include "analyzer/model/stretches.h"
#include "racetape/events.h"

/* Holds the offsets of scattered shapes, which must not move. Ready when zeroed. */
struct offset_pool {
    VECTOR(uint64_t *) pages;
    size_t used; /* Words, through all pages. */
};

void offset_pool_release(struct offset_pool *pool);

struct entry_cell {
    struct rt_row row;
    struct rt_shape shape; /* That it had last, if it has lanes. */
    int64_t first;         /* The value in the first of them. */
};

struct entry {
    const struct stretch *stretch;
    struct offset_pool *pool;
    bool has_one_path; /* For all lanes. */
    bool has_runs;     /* Its rounds can be told as runs. */
    uint32_t length;   /* In cells. */
    /* Where each cell's words begin, and the last ends. */
    const uint64_t *rows[RT_ENTRY_CELLS + 1];
    uint32_t known_bits;
    uint32_t lanes_of_bit[RT_PATH_BITS + 1];
    int64_t paths[RT_WARP_LANES]; /* Only the first if there is one. */
    struct entry_cell cells[RT_ENTRY_CELLS];
};

/* Returns the word after the entry, or NULL if it is damaged. */
const uint64_t *skip_entry(const uint64_t *words, const uint64_t *end);

/* NULL if the kernel has none of that number. */
static inline const struct stretch *stretch_of_entry(const struct stretches *stretches,
                                                     const uint64_t *words) {
    uint32_t place = map_get(&stretches->index, rt_unpack(*words, RT_ENTRY_STRETCH));
    return place ? &stretches->list.items[place - 1] : NULL;
}

/* After skip_entry has accepted it. False if it fits no stretch. */
bool load_entry(struct entry *entry, const struct stretches *stretches, const uint64_t *words,
                const uint64_t *end);

uint32_t find_lanes_of_bit(struct entry *entry, unsigned bit);

/* `bit` is 1 + a place in the path. All lanes have bit 0. */
static inline uint32_t lanes_with_bit(struct entry *entry, unsigned bit) {
    return entry->known_bits >> bit & 1 ? entry->lanes_of_bit[bit] : find_lanes_of_bit(entry, bit);
}

/* Of `lanes`, those that are on the same side of `mask` as the first. */
static inline uint32_t like_first(uint32_t lanes, uint32_t mask) {
    return lanes & (lanes & -lanes & mask ? mask : ~mask);
}

/* Those of `lanes` that run more than `rounds`, and the fewest that any of them runs. */
uint32_t lanes_beyond(const struct entry *entry, uint32_t lanes, uint32_t rounds, uint32_t *fewest);

/* Clears all else by hand: compilers would use a string instruction, which is slow to start. */
static inline void begin_event(struct rt_event *event, enum rt_event_kind kind, uint32_t lanes) {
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

enum step_outcome {
    OUTCOME_EVENT,
    OUTCOME_NOTHING, /* The event's lanes do nothing. */
    OUTCOME_DAMAGE,
};

/* An access of `count` rounds from `round` on, for as many of `lanes` as one event can hold. */
enum step_outcome make_access(struct entry *entry, const struct stretch_step *step, uint32_t lanes,
                              uint32_t round, uint32_t count, struct rt_event *event);

/* The same for any other event. Its operands go to `operands`. */
enum step_outcome make_event(struct entry *entry, const struct stretch_step *step, uint32_t lanes,
                             uint64_t operands[MAX_STEP_OPERANDS], struct rt_event *event);

#endif
