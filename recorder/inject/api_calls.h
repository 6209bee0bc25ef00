/* Follows the nested calls of the driver and runtime APIs, and hands each to its handlers. */
#ifndef RACETAPE_INJECT_API_CALLS_H
#define RACETAPE_INJECT_API_CALLS_H

#include "racetape/records.h"
#include "recorder/inject/nvidia.h"
#include "recorder/inject/thread.h"

/* One call of a library may cause dozens of callbacks. This does all that most of them need, with
 * no cancellation point and no change to errno. After false, api_call_reported must follow. */
bool pass_routine_call(struct thread_state *thread, enum rt_api api, Sanitizer_CallbackId id,
                       const Sanitizer_CallbackData *call);

void api_call_reported(enum rt_api api, Sanitizer_CallbackId id,
                       const Sanitizer_CallbackData *call);

#endif
