/* Deletes the oldest segments of a part.
 *
 * A base, the checkpoint that replaces them, is written under a private name and renamed over the
 * last segment that it stands for; only then are the earlier ones deleted. So the part is sound at
 * every moment. Any process may do this to any part without a lock: two bases for one segment are
 * equally good, and a late one for an earlier segment is ignored by readers and deleted by the next
 * drop. */
#ifndef RACETAPE_FORMAT_DROPPING_H
#define RACETAPE_FORMAT_DROPPING_H

#include "racetape/records.h"
#include "support/map.h"
#include "support/vector.h"

/* `through` is a segment that is no longer written to; `tail_bytes` is as in struct cutoff. Returns
 * 0 or an errno value. ESTALE: the part is damaged, or another process has dropped from it. */
int rt_drop_segments(const char *trace, const char *part, uint32_t through, size_t tail_bytes);

struct encoded_records {
    VECTOR(uint8_t) bytes;
};

/* Chooses the records of a base. It is given those of the dropped segments in order, and keeps:
 *
 * - the tables: frames, kernels, sites and the like;
 * - the live state that later work depends on: memory, streams, graphs and pending waits;
 * - a limit record, which names the last launch that is gone;
 * - the tail. The host runs ahead of the GPU, so a launch whose record is in a dropped segment may
 *   have all its packets in kept ones. The tail is all records from the first such launch on.
 *
 * Ready when zeroed and given the members above the gap. */
struct cutoff {
    uint64_t launch;   /* The last that is gone. At first, the last with a dropped packet. */
    size_t tail_bytes; /* Bounds the tail, since a launch may never send a packet. */
    bool is_final;     /* No work follows, so only what describes the process is kept. */
    void (*keep)(void *context, const struct rt_record *record);
    void *context;

    /* For each kind of record, the live ones by what names them, such as an address. */
    struct map live[RT_RECORD_UNSEEN + 1];
    uint64_t live_added;
    struct encoded_records tail;
    bool has_stopped;
};

/* False if memory runs out. */
bool rt_cutoff_add(struct cutoff *cutoff, const struct rt_record *record);

/* Keeps what was held back, and frees it. False if memory runs out. */
bool rt_cutoff_end(struct cutoff *cutoff);

#endif
