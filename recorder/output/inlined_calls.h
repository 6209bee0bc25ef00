/* Finds in the host's debug info which functions are inlined at an address. For one thread. */
#ifndef RACETAPE_OUTPUT_INLINED_CALLS_H
#define RACETAPE_OUTPUT_INLINED_CALLS_H

#include "recorder/output/frames.h"

#include <elfutils/libdw.h>

/* places[0] is known. Adds the call site of each function that is inlined there, and returns the
 * number of places, at most MAX_INLINE_DEPTH. The unit must last. */
size_t add_inlined_calls(Dwarf_Die *unit, Dwarf_Addr address, struct source_place *places);

#endif
