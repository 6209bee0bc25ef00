/* Chooses the records that stand in for dropped segments: the tables, the survivors, a limit
 * record, and a tail. The host runs ahead of the GPU, so a launch whose record is in a dropped
 * segment may have all its packets in kept ones. The tail is all records from the first such launch
 * on. */
#ifndef RACETAPE_FORMAT_CUTOFF_H
#define RACETAPE_FORMAT_CUTOFF_H

#include "format/survivors.h"

struct cutoff {
    uint64_t launch;   /* The last that is gone. At first, the last with a dropped packet. */
    size_t tail_bytes; /* Bounds the tail, since a launch may never send a packet. */
    bool is_final;     /* No work follows, so only what describes the process is kept. */
    void (*keep)(void *context, const struct rt_record *record);
    void *context;

    struct survivors survivors;
    struct encoded tail;
    bool has_stopped;
};

/* Once the members above the gap are set. */
void rt_cutoff_begin(struct cutoff *cutoff);

/* False when memory runs out. */
bool rt_cutoff_add(struct cutoff *cutoff, const struct rt_record *record);

/* Hands over what was held back, and frees it. */
void rt_cutoff_end(struct cutoff *cutoff);

#endif
