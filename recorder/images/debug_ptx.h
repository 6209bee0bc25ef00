/* The PTX that -lineinfo and -G leave in a cubin. */
#ifndef RACETAPE_IMAGES_DEBUG_PTX_H
#define RACETAPE_IMAGES_DEBUG_PTX_H

#include "recorder/cubin/cubin.h"

/* For the caller to free. NULL if there is none or memory runs out. It changes the cubin's image.
 */
char *recover_ptx(struct cubin *cubin);

#endif
