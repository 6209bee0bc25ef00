/* Reads a part's chunks of packets in order, several at a time. */
#ifndef RACETAPE_READER_BATCHES_H
#define RACETAPE_READER_BATCHES_H

#include "analyzer/model/recording.h"
#include "racetape/events.h"

struct loaded_chunk {
    const struct rt_chunk *chunk;
    VECTOR(uint64_t) content;
    VECTOR(struct rt_packet) packets; /* Up to the first damage. */
    VECTOR(struct digest) digests;    /* For `after_load` to fill. */
    enum rt_status status;            /* RT_END if there is none. */
    int error;
};

/* Ready when zeroed, given a trace and a part, and told what is wanted. */
struct batch {
    const struct rt_trace *trace;
    const struct rt_part *part;
    struct ranges launch_ids; /* The chunks that may hold these are wanted. */
    const bool *also_wanted;  /* For each of the part's chunks. May be NULL. */
    void (*after_load)(struct loaded_chunk *loaded); /* On any thread. May be NULL. */
    size_t next_chunk;
    VECTOR(struct loaded_chunk) chunks; /* Their memory serves all batches. */
    size_t count;                       /* Of those that belong to this one. */
    VECTOR(uint64_t *) held;            /* The contents of earlier ones. */
    uint64_t held_bytes;
};

/* For a loop over the packets that reads their words, which have left the cache by then. */
static inline const struct rt_packet *prefetched_packet(const struct loaded_chunk *loaded,
                                                        size_t index) {
    enum {
        AHEAD = 12
    };
    if (index + AHEAD < loaded->packets.count)
        __builtin_prefetch(loaded->packets.items[index + AHEAD].words + RT_PACKET_HEADER_WORDS);
    return &loaded->packets.items[index];
}

static inline void batch_want(struct batch *batch, const struct launch *launch) {
    uint64_t id = sender_of(launch)->record.id;
    ranges_add(&batch->launch_ids, (struct range){id, id + 1});
}

/* Once all that is wanted is known. Returns the bytes of all batches together. */
uint64_t batch_begin(struct batch *batch);

/* Replaces the batch by the next. False if there is none. */
bool batch_advance(struct batch *batch, unsigned threads);

/* Keeps the batch's contents beside those that are held, if at least half of them all are needed.
 * The second frees those that are held. */
bool batch_hold(struct batch *batch, uint64_t needed_bytes);
void batch_let_go(struct batch *batch);

void batch_release(struct batch *batch);

#endif
