#ifndef RACETAPE_IMAGES_REGISTERS_H
#define RACETAPE_IMAGES_REGISTERS_H

#include "recorder/cubin/cubin.h"

/* How many each thread of a kernel has, or 0 if the cubin does not tell. */
unsigned cubin_registers(const struct cubin *cubin, const char *kernel);

#endif
