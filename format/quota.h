/* Holds a trace within its size limit, although its writers share nothing but the directory.
 *
 * Each part that grows has a share, and these add up to an eighth of the limit at most. A writer
 * measures the trace, makes sure that all shares would still fit, and may then write its own
 * unchecked. A segment holds about a share. It is the unit of dropping, and other hosts see it once
 * it is closed. */
#ifndef RACETAPE_FORMAT_QUOTA_H
#define RACETAPE_FORMAT_QUOTA_H

#include "format/files.h"
#include "racetape/writer.h"

#include <stdatomic.h>
#include <time.h>

enum {
    QUOTA_SPENT = -1, /* Beside errno values. */
};

struct quota {
    struct rt_size_limit limit;
    uint64_t share;
    uint64_t credit; /* What is left of the share. */
    int parts;       /* When the share was worked out. */
    time_t granted_at, counted_at;
    atomic_size_t chunk_bytes; /* Content that fits a share. Any thread may read it. */
};

void rt_quota_init(struct quota *quota, struct rt_size_limit limit);

/* Makes room for `size` more bytes in the part. Returns 0, QUOTA_SPENT or an errno value. */
int rt_quota_take(struct quota *quota, struct segments *segments, size_t size);

#endif
