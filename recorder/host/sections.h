/* Tells in which test and NVTX ranges the program makes a call. */
#ifndef RACETAPE_HOST_SECTIONS_H
#define RACETAPE_HOST_SECTIONS_H

#include <stdint.h>

void sections_start(void);

/* Ours, as from dlopen, or NULL. */
void *nvtx_library(void);

/* The id of the innermost section around this thread, or 0. Its record has been written. */
uint64_t current_section(void);

#endif
