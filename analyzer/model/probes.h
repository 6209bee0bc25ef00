/* What the probes of a process found: digests, clashes of stored values, and a race's passes. */
#ifndef RACETAPE_MODEL_PROBES_H
#define RACETAPE_MODEL_PROBES_H

#include "analyzer/base/memory.h"
#include "racetape/records.h"

/* Empty when zeroed. */
struct probes {
    VECTOR(struct rt_digest) digests;
    VECTOR(struct rt_clash) clashes; /* Their frames are indexes. */
    VECTOR(struct rt_compared) compared;
    VECTOR(struct rt_pass) passes;
};

static inline void probes_release(struct probes *probes) {
    RELEASE(probes->digests);
    RELEASE(probes->clashes);
    RELEASE(probes->compared);
    RELEASE(probes->passes);
}

#endif
