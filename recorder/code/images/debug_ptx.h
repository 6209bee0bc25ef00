/* Recovers the PTX that -lineinfo and -G leave in a cubin, for modules that come without any
 * other. */
#ifndef RACETAPE_IMAGES_DEBUG_PTX_H
#define RACETAPE_IMAGES_DEBUG_PTX_H

#include <stddef.h>

/* With its source lines, for the caller to free. NULL if there is none, the cubin has lost part of
 * it, or memory runs out. */
char *recover_ptx(const void *image, size_t size);

#endif
