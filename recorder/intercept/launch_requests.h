#ifndef RACETAPE_INTERCEPT_LAUNCH_REQUESTS_H
#define RACETAPE_INTERCEPT_LAUNCH_REQUESTS_H

#include "racetape/records.h"
#include "recorder/engines/modules.h"
#include "recorder/intercept/known_calls.h"

/* Decides on a launch when the program asks for it, while its code can still be changed. */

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

/* The API calls that matter only where launches are left out, at any depth. */

enum attention attention_to_request(enum rt_api api, Sanitizer_CallbackId id,
                                    const Sanitizer_CallbackData *call);
void request_reported(enum rt_api api, Sanitizer_CallbackId id, const Sanitizer_CallbackData *call);

#endif
