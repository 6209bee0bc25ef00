/* Notes the program's accesses to closed pages, and lets each succeed. After a fault it opens the
 * page, runs one instruction with the processor's trap flag set, writes a record and closes the
 * page again. That takes microseconds, so once an allowance of time is used up, each fault leaves
 * a growing block of pages open until their next use. */
#ifndef RACETAPE_HOST_ACCESSES_H
#define RACETAPE_HOST_ACCESSES_H

#include "recorder/host/pages.h"

/* False if no page may be closed: the preloaded library is missing, or this is no x86-64. */
bool can_see_accesses(void);

/* Before pages are closed for new work. */
void expect_accesses(void);

/* `flags` are of enum rt_host_access_flag. The stack is the caller's. */
void write_host_access(struct extent bytes, uint64_t flags);

/* Watching may take a first amount of time, and then a share of what passes. Returns the seconds
 * that are left, which may be negative. */
double spend_allowance(double seconds);

#endif
