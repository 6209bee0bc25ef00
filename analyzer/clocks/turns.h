/* Who holds the lowest ticket. */
#ifndef RACETAPE_CLOCKS_TURNS_H
#define RACETAPE_CLOCKS_TURNS_H

#include "analyzer/base/memory.h"

#include <stdint.h>

struct turn {
    uint64_t ticket;
    uint32_t taker;
};

/* Empty when zeroed. */
struct turns {
    VECTOR(struct turn) heap;
};

void turns_add(struct turns *turns, struct turn turn);

/* There is one at least. */
struct turn turns_take(struct turns *turns);

#endif
