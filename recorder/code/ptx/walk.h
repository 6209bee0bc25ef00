/* Deals a function's blocks into stretches, and adds the recording to each statement. */
#ifndef RACETAPE_PTX_WALK_H
#define RACETAPE_PTX_WALK_H

#include "recorder/code/ptx/stretch.h"

void add_recording(struct rewriter *rewriter);

#endif
