/* Whose code an access or a call is in. In doubt it is the user's, because a hazard that is put
 * down to a library may be suppressed with it. */
#ifndef RACETAPE_MODEL_OWNERS_H
#define RACETAPE_MODEL_OWNERS_H

#include "analyzer/model/recording.h"

/* Such as "libcublas" or "cub"; NULL for the user's code. The caller frees it. `frame` is the
 * instruction's, or without a launch the stack of a call. */
char *library_of(const struct locations *locations, const struct launch *launch, uint32_t frame);

/* Whether the call or the launch is one of NVIDIA's closed libraries'. */
bool is_nvidia_call(const struct locations *locations, uint32_t stack);
bool is_nvidia_launch(const struct locations *locations, const struct launch *launch);

/* The innermost frame of a host stack that has a line in the user's sources, or 0. */
uint32_t calling_frame(const struct locations *locations, uint32_t stack);

#endif
