/* Records the calls of the driver and runtime APIs that fail. The analyzer judges them. */
#ifndef RACETAPE_INJECT_API_ERRORS_H
#define RACETAPE_INJECT_API_ERRORS_H

#include "racetape/records.h"

/* A few calls return something else. */
bool returns_status(const char *function);

void write_if_failed(enum rt_api api, const char *function, int code);

#endif
