/* The table by which the inline engine tells redundant accesses; see recorder/device/redundancy.h.
 *
 * Its entries name their launch by %gridid, so nothing has to clear them. But a graph's node has
 * the same %gridid each time. So a launch uses the table only if the host has permitted that. */
#ifndef RACETAPE_ABI_SEEN_TABLE_H
#define RACETAPE_ABI_SEEN_TABLE_H

#include "racetape/tokens.h"

#include <stdbool.h>

/* An entry. With its index, it determines the word. */
#define SEEN_BLOCK 0, 6  /* The low bits of the only block that has logged the word, */
#define SEEN_ENOUGH 6, 1 /* or this if no more need to. */
#define SEEN_GROUP 7, 6
#define SEEN_WINDOW 13, 26
#define SEEN_LAUNCH 39, 25 /* 1 + %gridid */

enum {
    SEEN_INDEX_BITS = 22,
    SEEN_ENTRIES = 1 << SEEN_INDEX_BITS,
    PERMIT_COUNT = 4096, /* More than the launches that the driver lets a stream hold. */
};

struct seen_table {
    uint64_t permits[PERMIT_COUNT]; /* Copies of the host's: twice SEEN_LAUNCH, plus 1 for yes. */
    uint64_t entries[SEEN_ENTRIES];
};

/* `host_permits` are PERMIT_COUNT words of pinned memory. */
static inline void permit_launch(uint64_t *host_permits, uint64_t grid_id, bool is_permitted) {
    uint64_t launch = grid_id + 1;
    uint64_t *permit = &host_permits[launch % PERMIT_COUNT];
    __atomic_store_n(permit, is_permitted && launch <= rt_field_max(SEEN_LAUNCH) ? launch : 0,
                     __ATOMIC_RELEASE);
}

#endif
