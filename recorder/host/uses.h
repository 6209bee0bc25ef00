/* The pinned and managed bytes that outstanding works use. It takes no lock. */
#ifndef RACETAPE_HOST_USES_H
#define RACETAPE_HOST_USES_H

#include "recorder/host/accesses.h"
#include "recorder/host/allocations.h"
#include "recorder/host/outstanding.h"

/* A use of any managed bytes counts for all. Without `closes`, it is not watched. */
void uses_add(struct ticket ticket, struct extent bytes, bool writes, bool closes);

/* This writes a record for the bytes that have changed, and tells whether any use has ended. */
bool uses_end_awaited(void);

void uses_end_within(struct extent bytes);

#endif
