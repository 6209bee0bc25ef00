/* Watches the host's own accesses to pinned and managed memory that outstanding work may use.
 *
 * It learns of that work from the trace's records. A copy uses its own bytes. A kernel may use each
 * pinned allocation that an argument points into, each whose device pointer the program has asked
 * for, and all managed memory. Their pages are closed until the host has waited for the work, and
 * accesses.c notes each access to them.
 *
 * The pages at the ends of registered memory hold other data too, and a stack's cannot be closed at
 * all. There, watchpoints guard the ends of a use, and an upload is compared with a copy at the
 * wait. */
#ifndef RACETAPE_HOST_WATCH_H
#define RACETAPE_HOST_WATCH_H

#include "racetape/records.h"

void watch_start(void);
void watch_stop(void);

/* For each record of a call, before it is written: what a comparison finds precedes the wait. */
void watch_record(const struct rt_record *record);

/* The memory that the program has not asked for goes without a record of a free. */
void watch_context_ending(uint64_t context);

/* For the kernel whose record comes next on this thread. */
bool watch_needs_arguments(void);
void watch_kernel_arguments(const void *arguments, size_t size);

/* The program has asked for the device's pointer to this pinned memory. */
void watch_in_all_kernels(const void *address);

#endif
