/* The instructions that neither touch shared or global memory nor order threads. */
#ifndef RACETAPE_CUBIN_HARMLESS_H
#define RACETAPE_CUBIN_HARMLESS_H

#include <stdbool.h>

/* `opcode` is an instruction's low 9 bits. */
bool is_harmless(unsigned opcode);

#endif
