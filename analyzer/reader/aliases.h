/* Gives accesses to memory that is mapped twice the addresses of its canonical mapping. One that
 * lies in more than one mapping is split, by lanes and by repetitions. */
#ifndef RACETAPE_READER_ALIASES_H
#define RACETAPE_READER_ALIASES_H

#include "analyzer/model/launch.h"
#include "racetape/events.h"

/* That of one warp. Only `lanes` and `site` are for others. */
struct aliased_access {
    uint32_t lanes; /* That have pieces left. */
    uint32_t site;
    uint32_t done; /* The repetitions of the first of those lanes. */
    struct rt_event whole, piece;
};

/* For an access to global memory. Returns it, or its first piece; valid until the next call. */
const struct rt_event *alias_begin(struct aliased_access *access, const struct launch *launch,
                                   const struct rt_event *event);
const struct rt_event *alias_next(struct aliased_access *access, const struct launch *launch);

#endif
