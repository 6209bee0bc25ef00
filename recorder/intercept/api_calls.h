#ifndef RACETAPE_INTERCEPT_API_CALLS_H
#define RACETAPE_INTERCEPT_API_CALLS_H

#include "racetape/records.h"
#include "recorder/output/threads.h"
#include "recorder/transport/nvidia.h"

/* Records the calls of the driver and runtime APIs that fail. The analyzer judges them. */

/* A few calls return something else. */
bool returns_status(const char *function);

void write_if_failed(enum rt_api api, const char *function, int code);

/* Follows the nested calls of the driver and runtime APIs, and hands each to its handlers. */

/* One call of a library may cause dozens of callbacks. This does all that most of them need, with
 * no cancellation point and no change to errno. After false, api_call_reported must follow. */
bool pass_routine_call(struct thread_state *thread, enum rt_api api, Sanitizer_CallbackId id,
                       const Sanitizer_CallbackData *call);

void api_call_reported(enum rt_api api, Sanitizer_CallbackId id,
                       const Sanitizer_CallbackData *call);

#endif
