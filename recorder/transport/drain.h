/* Empties the pool into the trace while kernels run; recorder/device/publish.cuh is the other end.
 * The pool is host memory, so the drain calls nothing in CUDA and waits for none of its locks. */
#ifndef RACETAPE_TRANSPORT_DRAIN_H
#define RACETAPE_TRANSPORT_DRAIN_H

#include "recorder/transport/in_flight.h"

struct drain;

/* `words` is zeroed and has `capacity` elements, a power of two. NULL after a failure. */
struct drain *drain_start(const uint64_t *words, uint64_t capacity, uint64_t *drained,
                          struct flights *flights);

/* Waits until all flights have ended or nothing has arrived for `patience` seconds, and frees the
 * drain. From then on the pool never fills, so no warp can be left waiting. */
void drain_stop(struct drain *drain, double patience);

/* The same, but it also stops at that position of the pool, and tells whether it got there. */
bool drain_stop_at(struct drain *drain, uint64_t position, double patience);

/* Before stopping: that will wait no longer than this for packets that keep arriving. */
void drain_set_deadline(struct drain *drain, double seconds);

/* No word at or beyond this position has been written yet. */
uint64_t drain_horizon(const struct drain *drain);

#endif
