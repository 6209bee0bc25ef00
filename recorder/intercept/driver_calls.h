/* The driver calls whose effect no other callback reports, at any depth. To follow another call,
 * add a rule to the table in driver_calls.c, with a role that says what to do on entry and after
 * success. */
#ifndef RACETAPE_INTERCEPT_DRIVER_CALLS_H
#define RACETAPE_INTERCEPT_DRIVER_CALLS_H

#include "recorder/intercept/call_tables.h"

enum handling handling_of_driver_call(Sanitizer_CallbackId id, const Sanitizer_CallbackData *call);
void driver_call_reported(Sanitizer_CallbackId id, const Sanitizer_CallbackData *call);

#endif
