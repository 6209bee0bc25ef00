/* Looks in a kernel's packets for lanes that store one value to one address. */
#ifndef RACETAPE_TRANSPORT_STORE_WATCH_H
#define RACETAPE_TRANSPORT_STORE_WATCH_H

#include "format/decode/steps.h"

#include <stdatomic.h>

/* The drain may still use it after its module has gone, so it lasts as long as the process. */
struct store_watch {
    struct store_watch *older;
    struct code_table stores; /* For logs: the steps that count. It is constant once in use. */
    atomic_bool has_equal_values;
};

/* NULL if memory runs out. */
struct store_watch *store_watch_create(void);

/* For the drain, with a packet as the trace gets it. */
void watch_stores(struct store_watch *watch, const uint64_t *packet);

#endif
