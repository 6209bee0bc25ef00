// Each kernel repeats just if its condition is false.
#include "conditions.h"

#define KERNEL(name, condition)                                                                    \
    extern "C" __global__ void name(operands x, int *counter) {                                    \
        if (condition)                                                                             \
            counter[atomicExch(counter, 1)] = 0;                                                   \
    }

CONDITIONS(KERNEL, KERNEL)
