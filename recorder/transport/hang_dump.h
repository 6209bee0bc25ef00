#ifndef RACETAPE_TRANSPORT_HANG_DUMP_H
#define RACETAPE_TRANSPORT_HANG_DUMP_H

#include "recorder/transport/contexts.h"
#include "recorder/transport/nvidia.h"
#include "recorder/transport/snapshots.h"

/* Reads the recorder's memory on a GPU, beside whatever runs there. */

enum look_result {
    LOOK_FAILED,
    LOOK_TAKEN,
    LOOK_FOUND_FAULT,
};

/* `look` comes with the numbers of slots and marks to read, and is empty unless it is taken. A
 * blocked thread of the program may hold the driver's locks, so this gives up after a while. */
enum look_result take_look(CUcontext handle, uintptr_t device_state, struct look *look);

bool is_kernel_fault(int code);

/* Ends a context's part of the trace, and says which launches were left unfinished, and where. */

/* Each does nothing without a launch in flight, and otherwise stops the drain if it rescues. */
void rescue(struct context *context, CUcontext handle, enum rt_stall_cause cause);
void rescue_if_faulted(struct context *context, CUcontext handle);

#endif
