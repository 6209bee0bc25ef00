/* The drain is the thread that empties a context's pool into the trace while kernels run;
 * recorder/device/ring.cuh is the other end.
 *
 * The pool is a ring of words in pinned host memory, so the drain calls nothing in CUDA and waits
 * for none of its locks. Positions count words and never wrap. A warp reserves a range of
 * positions, waits until it ends within one capacity of the drained position, and writes a packet
 * there. Each packet starts at a multiple of RING_ALIGN_WORDS. Its words may arrive in any order:
 * bit 63 of each flips with every lap, so the drain sees by the words themselves whether all are
 * there.
 *
 * The drain replaces each packet's tag by the id of its launch (in_flight.h), and passes the
 * packets of probes to probes/probing.h and tentative ones to tentative_packets.h. The program can
 * overwrite the pool, so its content is never asserted. */
#ifndef RACETAPE_TRANSPORT_DRAIN_H
#define RACETAPE_TRANSPORT_DRAIN_H

#include "recorder/transport/tentative_packets.h"

struct drain;

/* `words` is zeroed and has `capacity` elements, a power of two. NULL after a failure. */
struct drain *drain_start(const uint64_t *words, uint64_t capacity, uint64_t *drained,
                          struct in_flight *in_flight, struct tentative_packets *tentative);

/* Waits until no launch is in flight or nothing has arrived for `quiet_seconds`, and frees the
 * drain. From then on the pool never fills, so no warp can be left waiting. */
void drain_stop(struct drain *drain, double quiet_seconds);

/* The same, but it also stops at that position of the pool, and tells whether it got there. */
bool drain_stop_at(struct drain *drain, uint64_t position, double quiet_seconds);

/* Before stopping: that will wait no longer than this for packets that keep arriving. */
void drain_set_deadline(struct drain *drain, double seconds);

/* No word at or beyond this position has been written yet. */
uint64_t drain_horizon(const struct drain *drain);

#endif
