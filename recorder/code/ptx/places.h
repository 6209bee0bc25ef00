/* Turns .loc directives into source places that outlive the parsed module. */
#ifndef RACETAPE_PTX_PLACES_H
#define RACETAPE_PTX_PLACES_H

#include "recorder/code/ptx/stretch.h"

/* `origin` is 1 + an index. NULL for 0. */
const struct planned_place *place_of(struct rewriter *rewriter, uint32_t origin);

#endif
