/* With --force, the parts of the trace that is being replaced wait in a hidden directory of the new
 * one, until that has been recorded. */
#ifndef RACETAPE_LAUNCHER_EARLIER_TRACE_H
#define RACETAPE_LAUNCHER_EARLIER_TRACE_H

#include <stdbool.h>

/* False after a message, as for what is no trace. Whoever could not read the earlier trace cannot
 * read the new one. */
bool set_earlier_trace_aside(const char *trace);

bool has_earlier_trace(const char *trace);
void delete_earlier_trace(const char *trace);

/* Deletes the new parts, and tells the user. */
void restore_earlier_trace(const char *trace);

/* For a launcher that shares the trace, and so cannot delete the others' parts. */
void tell_of_earlier_trace(const char *trace);

#endif
