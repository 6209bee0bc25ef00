/* Finds the shared loads that poll a flag. Machine code does not show that a shared load is
 * volatile or atomic. But the compiler would have moved any other load out of a loop that
 * repeats it at one address and stores nothing. */
#ifndef RACETAPE_CUBIN_POLLS_H
#define RACETAPE_CUBIN_POLLS_H

#include "recorder/code/cubin/disassembly.h"

/* Makes such loads strong, and gives them RT_SITE_POLLED. */
void mark_polls(struct code *code);

#endif
