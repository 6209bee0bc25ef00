/* A cp.async happens at some time between its start and its thread's wait for it. So it is added to
 * the phase again after each barrier and at that wait, and even its own warp can race with it. */
#ifndef RACETAPE_INTERVAL_ASYNC_COPIES_H
#define RACETAPE_INTERVAL_ASYNC_COPIES_H

#include "analyzer/interval/phase.h"

struct pending_copy {
    struct access access;
    uint32_t commits; /* By its lanes, since it started. */
    bool may_grow;    /* Its later repetitions may still lie ahead. */
};

/* Those of one warp. Ready when zeroed. */
struct async_copies {
    VECTOR(struct pending_copy) list;
};

/* For every access of the warp, before it is added to the phase. */
void copies_take_access(struct async_copies *copies, struct phase *phase,
                        const struct access *access);

/* For every other event of the warp. */
void copies_take_event(struct async_copies *copies, struct phase *phase,
                       const struct rt_event *event);

/* Once the warp has passed a barrier, or others have while it has exited. */
void copies_resume(const struct async_copies *copies, struct phase *phase);

#endif
