/* The variables that make the driver load the collector into a program. */
#ifndef RACETAPE_PROFILE_INJECTION_H
#define RACETAPE_PROFILE_INJECTION_H

#include <stdbool.h>
#include <stdint.h>

/* False after a message. */
bool inject_collector(const char *parts, uint64_t interval_cycles);

#endif
