/* Writes each launch's record and hands the launch to its kernel's engine. It also keeps what the
 * thread's present API call has launched, since the call may still fail. */
#ifndef RACETAPE_INTERCEPT_LAUNCH_CALLS_H
#define RACETAPE_INTERCEPT_LAUNCH_CALLS_H

#include "recorder/engines/engine.h"

/* What this thread's outermost API call has done so far. */
struct api_call {
    uint64_t flags; /* For its launches. */
    uint64_t stack;
    struct rt_graph_place place; /* The node that it is launching. */
    struct submission submission;
    uint32_t launch; /* The id of its last one. */
};

extern _Thread_local struct api_call this_call;

/* The launches of this thread's present API call have these attributes. */
void launches_configured(const CUlaunchConfig *config);

void kernel_launching(const Sanitizer_LaunchData *data);

/* A graph is being launched, and the second follows for each of its kernels. */
void submission_starting(void);
void graph_kernel_launching(const Sanitizer_LaunchData *data);

/* The stack of this thread's present API call. */
uint64_t stack_of_call(void);

/* This thread's present API call has run out of memory, which may be the recorder's doing. */
void launch_lacked_memory(void);

/* This thread's outermost API call has returned, or the next one begins. */
void launch_call_ended(bool failed);

/* Whether a launch is recorded, as launch_requests.c has chosen. */
struct choice {
    struct kernel *kernel; /* NULL if its module could not be set up. */
    uint64_t grid[3], block[3];
    enum rt_omission omission;
};

/* For the launch that is beginning on this thread. */
struct choice take_launch_choice(const Sanitizer_LaunchData *data);

/* For one that had no request, as the nodes of a graph have not. */
struct choice choose_at_begin(const Sanitizer_LaunchData *data);

#endif
