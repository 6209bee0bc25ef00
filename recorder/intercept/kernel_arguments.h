/* The bytes of a launch's arguments, as the kernel finds them. */
#ifndef RACETAPE_INTERCEPT_KERNEL_ARGUMENTS_H
#define RACETAPE_INTERCEPT_KERNEL_ARGUMENTS_H

#include "recorder/transport/nvidia.h"
#include "support/vector.h"

struct kernel_arguments {
    VECTOR(uint8_t) bytes;
};

/* As a launch call takes them: a pointer to each, or else one buffer among further options. */
struct passed_arguments {
    void **each, **extra;
};

/* Replaces `arguments`, by none if they cannot be told. */
void gather_arguments(struct kernel_arguments *arguments, CUfunction function,
                      struct passed_arguments passed);

#endif
