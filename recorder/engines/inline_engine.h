/* A rewritten kernel has a twin without recording, which runs for a launch that is left out. */
#ifndef RACETAPE_ENGINES_INLINE_ENGINE_H
#define RACETAPE_ENGINES_INLINE_ENGINE_H

#include "recorder/engines/modules.h"

/* With the kernel's present attributes, or NULL. For a thread that has entered the gate. */
CUfunction twin_of(struct kernel *kernel);

/* Loads it at the kernel's first launch if nothing runs, which spares a wait later. */
void prepare_twin(struct kernel *kernel);

bool is_twin(const char *name);

/* The program has set an attribute of some kernel. */
void kernel_settings_changed(void);

#endif
