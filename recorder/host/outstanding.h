/* Which works the host has not yet waited for, by the order of streams and events. It decides only
 * how long memory is watched. The analyzer judges each access, so where this misses a wait, it
 * costs time but gives no false alarm. It takes no lock. */
#ifndef RACETAPE_HOST_OUTSTANDING_H
#define RACETAPE_HOST_OUTSTANDING_H

#include "racetape/records.h"

struct ticket {
    uint32_t stream; /* An index. */
    uint64_t serial; /* 0 for a work that is never outstanding. */
};

/* For a work that is submitted now. */
struct ticket take_ticket(struct rt_sync place);

bool is_outstanding(struct ticket ticket);

/* For any record. True if the host has waited. */
bool follow_order(const struct rt_record *record);

#endif
