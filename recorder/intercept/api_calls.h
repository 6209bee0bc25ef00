/* Follows the nested calls of the driver and runtime APIs. It hands each to driver_calls.h and
 * launch_requests.h, and ends what the thread's outermost call has begun when that returns. If it
 * has failed, a record says so, and the analyzer judges it. */
#ifndef RACETAPE_INTERCEPT_API_CALLS_H
#define RACETAPE_INTERCEPT_API_CALLS_H

#include "racetape/records.h"
#include "recorder/output/threads.h"
#include "recorder/transport/nvidia.h"

/* One call of a library may cause dozens of callbacks. This does all that most of them need, with
 * no cancellation point and no change to errno. After false, api_call_reported must follow. */
bool try_fast_path(struct thread_state *thread, enum rt_api api, Sanitizer_CallbackId id,
                   const Sanitizer_CallbackData *call);

void api_call_reported(enum rt_api api, Sanitizer_CallbackId id,
                       const Sanitizer_CallbackData *call);

#endif
