/* Reads the recorder's memory on a GPU, beside whatever runs there. */
#ifndef RACETAPE_INJECT_LOOKS_H
#define RACETAPE_INJECT_LOOKS_H

#include "recorder/inject/nvidia.h"
#include "recorder/inject/salvage.h"

enum look_result {
    LOOK_FAILED,
    LOOK_TAKEN,
    LOOK_FOUND_FAULT,
};

/* `look` comes with the numbers of slots and marks to read, and is empty unless it is taken. A
 * blocked thread of the program may hold the driver's locks, so this gives up after a while. */
enum look_result take_look(CUcontext handle, uintptr_t device_state, struct look *look);

bool is_kernel_fault(int code);

#endif
