/* Records the calls of the driver and runtime APIs that fail. The analyzer judges them. */
#ifndef RACETAPE_INJECT_API_CALLS_H
#define RACETAPE_INJECT_API_CALLS_H

#include "racetape/records.h"
#include "recorder/inject/nvidia.h"

void api_call_reported(enum rt_api api, Sanitizer_CallbackId id,
                       const Sanitizer_CallbackData *call);

#endif
