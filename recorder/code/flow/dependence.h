/* What decides a kernel's events: its addresses, which of its accesses run, and how it
 * synchronises.
 *
 * Take two launches of a repeatable kernel with one shape and size of dynamic shared memory. Let
 * their arguments agree in the deciding bits, their pointers in being null and in their low four
 * bits, and the memory that deciding sites read in its content. Then the two have the same events,
 * apart from timing and RT_ACCESS_SAME_VALUE, except that the global addresses of each site with a
 * `pointer` have moved as that pointer has. Neither launch may write deciding memory, as it could
 * through another pointer to the same buffer.
 *
 * Reads of the tables of sin, cos and their like may differ too. No finding can involve them. */
#ifndef RACETAPE_FLOW_DEPENDENCE_H
#define RACETAPE_FLOW_DEPENDENCE_H

#include "support/vector.h"

#include <stdint.h>

/* Eight bytes among the arguments that are the `pointer` of some site. */
struct pointer_parameter {
    uint32_t offset;
    bool is_written;
    bool is_deciding; /* A site with RT_SITE_DECIDING reads through it. */
    bool is_in_map;   /* Only a tensor map has it, so no event moves with it. */
};

/* When zeroed, nothing is known: no launch repeats, and any may write anywhere. */
struct dependence {
    bool is_repeatable;    /* Then each deciding site has a pointer, or reads a variable. */
    bool are_writes_known; /* Each to global memory has a pointer, or goes to a variable. */
    /* Variables are those of the module, in global or constant memory. */
    bool has_deciding_variables, writes_variables;
    VECTOR(uint8_t) deciding_bits; /* For each byte of the arguments; none beyond its end. */
    VECTOR(struct pointer_parameter) pointers; /* By rising offset. */
    bool is_trusted; /* It is a library's dense routine, and rests on what is assumed of those. */
};

static inline void dependence_release(struct dependence *dependence) {
    RELEASE(dependence->deciding_bits);
    RELEASE(dependence->pointers);
}

#endif
