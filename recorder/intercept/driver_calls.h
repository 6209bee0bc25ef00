/* The driver calls whose effect no other callback reports, at any depth. */
#ifndef RACETAPE_INTERCEPT_DRIVER_CALLS_H
#define RACETAPE_INTERCEPT_DRIVER_CALLS_H

#include "recorder/intercept/known_calls.h"

enum attention attention_to_driver_call(Sanitizer_CallbackId id,
                                        const Sanitizer_CallbackData *call);
void driver_call_reported(Sanitizer_CallbackId id, const Sanitizer_CallbackData *call);

#endif
