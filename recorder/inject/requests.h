/* The API calls that matter only where launches are left out, at any depth. */
#ifndef RACETAPE_INJECT_REQUESTS_H
#define RACETAPE_INJECT_REQUESTS_H

#include "racetape/records.h"
#include "recorder/inject/known_calls.h"

enum attention attention_to_request(enum rt_api api, Sanitizer_CallbackId id,
                                    const Sanitizer_CallbackData *call);
void request_reported(enum rt_api api, Sanitizer_CallbackId id, const Sanitizer_CallbackData *call);

#endif
