/* The oracle's happens-before. Each thread has the set of all accesses that precede it, and
 * whatever passes order on is another such set. An access here is that of one lane. */
#ifndef RACETAPE_TESTS_ORACLE_ORDER_H
#define RACETAPE_TESTS_ORACLE_ORDER_H

#include "tests/support/random_program.h"

struct order;

struct order *order_create(const struct program *program, bool always_acquires);
void order_free(struct order *order);

/* For every step. An access is judged before it is taken. */
void order_take(struct order *order, const struct step *step);

/* Of the access by `lane` in an earlier step, to the access by `later_lane` in the step at hand. */
bool order_precedes(const struct order *order, const struct step *step, unsigned lane,
                    const struct step *later, unsigned later_lane);

/* The same, with a proxy fence for its space on the way. */
bool order_is_fenced(const struct order *order, const struct step *step, unsigned lane,
                     const struct step *later, unsigned later_lane);

/* The block whose shared memory a step names by this address. */
uint32_t owner_of(const struct program *program, const struct step *step, uint64_t address);
bool are_in_one_cluster(const struct program *program, uint32_t a, uint32_t b);

#endif
