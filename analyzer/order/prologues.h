/* Programmatic dependent launch: a kernel starts while the one before it runs, and waits for that
 * one itself. */
#ifndef RACETAPE_ORDER_PROLOGUES_H
#define RACETAPE_ORDER_PROLOGUES_H

#include "analyzer/order/timeline.h"

static inline bool may_come_before_wait(const struct site *site) {
    return site->flags & (RT_SITE_BEFORE_WAIT | RT_SITE_MAYBE_BEFORE_WAIT);
}

/* As timeline_add. With `early`, the kernel's prologue follows only that. */
void add_kernel_work(struct timeline *timeline, struct work work, struct knowledge *early,
                     struct knowledge *knowledge);

#endif
