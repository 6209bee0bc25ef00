/* Which of a kernel's strong accesses take tickets, in both engines. A ticket is a number from
 * one counter on the GPU, by which the analyzer tells which write a read has seen. */
#ifndef RACETAPE_FLOW_TICKETS_H
#define RACETAPE_FLOW_TICKETS_H

#include <stdbool.h>

/* What a kernel and its callees do. Spaces are masks, since RT_SPACE_GENERIC is both others. */
struct strong_uses {
    unsigned read_spaces, written_spaces;
    bool has_order; /* A fence, or an access that acquires or releases. */
};

/* Without a reader no write passes anything on. A reader without a writer waits for other work. */
static inline bool takes_tickets(const struct strong_uses *uses, unsigned space) {
    unsigned spaces = uses->read_spaces & space;
    return (spaces & uses->written_spaces) || (spaces && uses->has_order);
}

#endif
