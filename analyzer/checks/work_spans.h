/* What the works of a timeline do in contested memory, as spans in one list. */
#ifndef RACETAPE_CHECKS_WORK_SPANS_H
#define RACETAPE_CHECKS_WORK_SPANS_H

#include "analyzer/checks/watches.h"
#include "analyzer/order/timeline.h"

/* A span's owner is a chain, and its time the number of a work. */
struct work_spans {
    struct spans spans;
    struct kernel all; /* Has the sites of every kernel and call in the spans. */
};

struct work_spans gather_work_spans(struct replay *replay, struct process *process,
                                    const struct timeline *timeline,
                                    const struct ranges *contested);
void work_spans_release(struct work_spans *gathered);

#endif
