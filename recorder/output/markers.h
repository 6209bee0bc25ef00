/* Markers are empty files in a private directory of the trace, by which launchers and recorded
 * processes signal each other. They reach other hosts, need no lock, and fit on a full disk. */
#ifndef RACETAPE_OUTPUT_MARKERS_H
#define RACETAPE_OUTPUT_MARKERS_H

#include "racetape/writer.h"
#include "recorder/config/settings.h"
#include "support/message.h"

#define MARKERS_DIRECTORY RT_PRIVATE_PREFIX

#define TIMEOUT_MARKER "timeout"
#define INTERRUPT_MARKER "interrupt" /* Touched at each. */
#define FULL_MARKER "full"
#define FAILED_MARKER "%s" FAILURE_MARKER /* These three with a launcher's name. */
#define HUNG_MARKER "%s.hung"
#define SPREAD_PREFIX "%s.spread-"
#define OPEN_PREFIX "open-" /* These two before a part's name. */
#define SAVING_PREFIX "saving-"

/* For the functions below, whose arguments format a marker's name. */
void markers_use(const char *trace);

/* False with errno, which is EEXIST if it was there. Of several callers, exactly one succeeds. */
bool marker_add(const char *format, ...) PRINTF_LIKE(1);
void marker_touch(const char *format, ...) PRINTF_LIKE(1);
void marker_remove(const char *format, ...) PRINTF_LIKE(1);

/* When it was last touched, in seconds since 1970; 0 if it is not there. */
double marker_time(const char *format, ...) PRINTF_LIKE(1);

/* Calls `visit`, unless NULL, with the rest of each name that starts so, in the order of version
 * numbers. Returns their number. */
unsigned markers_visit(void (*visit)(const char *rest, void *context), void *context,
                       const char *format, ...) PRINTF_LIKE(3);

#endif
