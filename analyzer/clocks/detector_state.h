/* What the clock detector keeps while it runs, and how it reports. */
#ifndef RACETAPE_CLOCKS_DETECTOR_STATE_H
#define RACETAPE_CLOCKS_DETECTOR_STATE_H

#include "analyzer/clocks/barrier_counts.h"
#include "analyzer/clocks/clock_detector.h"
#include "analyzer/clocks/shadow.h"

struct launch_state {
    const struct clock_check *check;
    struct launch_clocks clocks;
    struct shadow global;
    struct ticket_queue tickets;
    struct unit_state **units;         /* Of those that have begun. */
    struct findings between_blocks[2]; /* The second has the races that are set apart. */
    struct clock_result result;
    bool is_stopped;
    const struct map *known_ambiguous; /* As in barrier_counts.h, from an earlier run. */
    struct map ambiguous;
};

struct unit_state {
    struct launch_state *launch;
    const struct linear_trace *holder;
    size_t next_op;
    struct thread_clocks threads;
    struct shadow shared;
    struct shadow_entry *last_of_sets; /* In its place, for access sets. Without lanes at first. */
    struct barrier_counts counts;
    struct findings (*within)[2]; /* By rank, or NULL. A race counts once for each block. */
};

static inline uint32_t block_of_unit(const struct unit_state *unit, uint32_t rank) {
    const struct clock_check *check = unit->launch->check;
    return block_of_rank(
        check->facts->launch->layout,
        check->trace->units.items[unit->threads.first_slot / unit->threads.blocks].first_block,
        rank);
}

/* For struct current_access, with the unit as its context. */
enum severity report_conflict(void *context, const struct conflict *conflict);

/* How many of the repetitions after an unwanted one, at `range`, are sure to be so too. */
uint32_t further_unwanted(const struct ranges *wanted, const struct access *access,
                          struct range range, uint32_t repetition);

/* False, having done nothing, if the access cannot have wide entries. */
bool apply_wide_access(struct unit_state *unit, const struct op *op,
                       struct current_access *current);

/* In the place of shadow_access and shadow_exit. The first is for lanes that have one clock. */
void check_set(struct unit_state *unit, uint32_t set, const struct current_access *current);
void check_sets_at_exit(struct unit_state *unit, const struct current_access *current,
                        unsigned rank);

/* Reports what may use a block's shared memory after its last thread has exited. */
void check_exit(struct unit_state *unit, uint8_t rank);

/* Reports a lane's read of global memory if no write has come before it. No block can tell that by
 * itself, since flags may bring it the value. */
void check_written(struct unit_state *unit, const struct op *op, unsigned lane, struct range range);

#endif
