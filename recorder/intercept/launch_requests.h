/* Chooses whether to record a launch, and follows the API calls that matter only if launches may be
 * left out. A request is the entry to a launch call. The choice is made there, while the engine can
 * still change the code, and is kept on the thread until the launch begins. */
#ifndef RACETAPE_INTERCEPT_LAUNCH_REQUESTS_H
#define RACETAPE_INTERCEPT_LAUNCH_REQUESTS_H

#include "recorder/engines/engine.h"
#include "recorder/intercept/call_tables.h"

struct choice {
    struct kernel *kernel; /* NULL if its module could not be set up. */
    uint64_t grid[3], block[3];
    enum rt_omission omission;
};

enum handling handling_of_request(enum rt_api api, Sanitizer_CallbackId id,
                                  const Sanitizer_CallbackData *call);
void request_reported(enum rt_api api, Sanitizer_CallbackId id, const Sanitizer_CallbackData *call);

/* For the launch that is beginning on this thread. */
struct choice take_launch_choice(const Sanitizer_LaunchData *data);

/* For one that had no request, as the nodes of a graph have not. */
struct choice choose_at_begin(const Sanitizer_LaunchData *data);

#endif
