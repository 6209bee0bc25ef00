/* The oracle's happens-before. Each thread has the set of all accesses that precede it, and
 * whatever passes order on is another such set. An access here is that of one lane. */
#ifndef RACETAPE_TESTS_ORACLE_ORDER_H
#define RACETAPE_TESTS_ORACLE_ORDER_H

#include "tests/support/random_program.h"

struct order;

/* Which strong reads acquire, whether or not the program says so. */
enum leniency {
    AS_WRITTEN,
    COUNTERS_ACQUIRE,
    ALL_ACQUIRE, /* And all waits. */
};

/* Some synchronisation orders only some accesses. What it passes on is kept apart, by these. */
enum plane {
    PLANE_ORDERED,
    PLANE_FENCED, /* With a proxy fence for its space on the way. */
    PLANE_INITS,  /* Through a fence for mbarrier.init. */
    PLANE_SHARED, /* Through one for shared memory. */
    PLANE_NARROW, /* Through an mbarrier whose scope does not hold both threads. */
    PLANE_ISSUED, /* Through a relaxed arrival or wait, or a transfer. */
    PLANES,
};

struct order *order_create(const struct program *program, enum leniency leniency);
void order_free(struct order *order);

/* For every step. An access is judged before it is taken. */
void order_take(struct order *order, const struct step *step);

/* Of the access by `lane` in an earlier step, to the access by `later_lane` in the step at hand.
 * `planes` is a set of those that count beside the ones which always do for that earlier access. */
bool order_precedes(const struct order *order, const struct step *step, unsigned lane,
                    const struct step *later, unsigned later_lane, unsigned planes);

/* Whether some thread of the block has learnt that the access was made. After all steps. */
bool order_precedes_exit(const struct order *order, const struct step *step, unsigned lane,
                         uint32_t block);

/* The same, with a proxy fence for its space on the way. */
bool order_is_fenced(const struct order *order, const struct step *step, unsigned lane,
                     const struct step *later, unsigned later_lane);

/* The block whose shared memory a step names by this address. */
uint32_t owner_of(const struct program *program, const struct step *step, uint64_t address);
bool are_in_one_cluster(const struct program *program, uint32_t a, uint32_t b);

#endif
