/* Writes each launch's record and hands the launch to its kernel's engine. It also keeps what the
 * thread's present API call has launched, since the call may still fail. */
#ifndef RACETAPE_INTERCEPT_LAUNCH_CALLS_H
#define RACETAPE_INTERCEPT_LAUNCH_CALLS_H

#include "recorder/engines/engine.h"
#include "recorder/intercept/api_calls.h"
#include "recorder/intercept/kernel_arguments.h"

/* What this thread's outermost API call has done so far. */
struct api_call {
    uint64_t flags; /* For its launches. */
    uint64_t stack;
    struct rt_sync place;       /* Of its last launch, or of its graph. */
    struct rt_graph_place node; /* That it is launching. */
    bool has_copied;            /* In that node. */
    struct submission submission;
    uint32_t launch; /* The id of its last one. */
    struct passed_arguments passed;
    struct kernel_arguments arguments;
    CUevent trigger_event, start_event; /* That its launch records. */
    bool triggers_at_start;
};

extern _Thread_local struct api_call this_call;

/* Whether a launch is recorded, as launch_requests.c has chosen. */
struct choice {
    struct kernel *kernel; /* NULL if its module could not be set up. */
    struct launch_shape shape;
    bool is_shape_whole; /* Else only its grid and block are known. */
    enum rt_omission omission;
    struct repeat repeat;
    struct admission admission;
};

call_handler plain_launch_entered, cooperative_launch_entered, configured_launch_entered;

/* When the present launch records the event, as enum rt_event_use_flag, or 0 if it does not. */
uint64_t flags_of_launch_event(CUevent event);

void kernel_launching(const Sanitizer_LaunchData *data);

/* A graph is being launched, and the second follows for each of its kernels. That returns the
 * record that it wrote. `arguments` is NULL if they are not known. */
void submission_starting(void);
struct rt_launch graph_kernel_launching(const Sanitizer_LaunchData *data, struct choice choice,
                                        uint64_t flags, const struct kernel_arguments *arguments);

/* Gives a launch the next id, and writes its record and its moves. Any thread may call it. */
void write_launch(struct rt_launch *launch, const struct rt_move *moves);

/* The stack of this thread's present API call. */
uint64_t stack_of_call(void);

/* This thread's present API call has run out of memory, which may be the recorder's doing. */
void launch_lacked_memory(void);

/* This thread's outermost API call has returned, or the next one begins. */
void launch_call_ended(bool failed);

/* Whether its launch can be a repeat or an original, given its arguments. */
static inline bool can_repeat(const struct choice *choice) {
    return !choice->omission && choice->is_shape_whole && choice->kernel &&
           choice->kernel->has_sites && choice->kernel->repeatable.stores;
}

static inline struct launch_inputs inputs_of(const struct choice *choice,
                                             const struct kernel_arguments *arguments) {
    struct launch_inputs inputs = {&choice->kernel->repeatable, &choice->shape,
                                   arguments->bytes.items, arguments->bytes.count};
    if (choice->repeat.original)
        inputs.variant = choice->repeat.variant;
    else if (can_repeat(choice))
        inputs.variant = variant_for(&choice->kernel->repeatable, inputs);
    return inputs;
}

/* The steps of a request. The first returns NULL for an unknown function. The last returns the
 * function that runs the launch natively, or NULL. */
struct kernel *kernel_of_function(const struct context *context, CUfunction function);
void apply_filters(struct choice *choice);
void apply_budget(struct choice *choice, bool may_wait);
CUfunction provide_code(const struct choice *choice);

void forget_choice(struct choice *choice);

/* For a launch that is beginning: what its request has chosen, or else what the filters say
 * now. */
struct choice take_choice(struct choice *requested, const Sanitizer_LaunchData *data);

/* The same for this thread's launch call. */
struct choice take_launch_choice(const Sanitizer_LaunchData *data);

#endif
