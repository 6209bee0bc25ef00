/* Decides on a launch when the program asks for it, while its code can still be changed. */
#ifndef RACETAPE_INJECT_LAUNCH_CHOICES_H
#define RACETAPE_INJECT_LAUNCH_CHOICES_H

#include "recorder/inject/modules.h"

struct choice {
    struct kernel *kernel; /* NULL if none has been made. */
    uint64_t grid[3], block[3];
    enum rt_omission omission;
};

/* `function` is the call's parameter, which the driver reads afterwards. */
void launch_requested(struct context *context, CUfunction *function, const CUlaunchConfig *config);
void launch_request_ended(void);

/* For the launch that is beginning on this thread. */
struct choice take_launch_choice(const Sanitizer_LaunchData *data);

/* For one that was not foreseen, as the nodes of a graph are not. */
struct choice choose_late(const Sanitizer_LaunchData *data);

#endif
