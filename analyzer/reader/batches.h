/* Reads a part's chunks of packets in order, several at a time. */
#ifndef RACETAPE_READER_BATCHES_H
#define RACETAPE_READER_BATCHES_H

#include "analyzer/model/recording.h"
#include "racetape/events.h"

/* The launches are divided by their ids, so that threads can take the packets of different ones. */
enum {
    PARTITIONS = 32,
};

static inline unsigned partition_of(uint64_t launch) {
    return launch % PARTITIONS;
}

struct loaded_chunk {
    const struct rt_chunk *chunk;
    VECTOR(uint64_t) content;
    VECTOR(struct rt_packet) packets; /* Up to the first damage. */
    VECTOR(struct digest) digests;    /* For `after_load` to fill. */
    VECTOR(uint8_t) marks;            /* For each packet, as batch_take_packets leaves them. */
    uint32_t partitions;              /* Of its packets, as a set. */
    struct packet_span {
        size_t first, end;
    } spans[PARTITIONS];   /* For each of those, the packets among which its own lie. */
    enum rt_status status; /* RT_END if there is none. */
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

static inline void batch_want(struct batch *batch, const struct launch *launch) {
    uint64_t id = sender_of(launch)->id;
    ranges_add(&batch->launch_ids, (struct range){id, id + 1});
}

/* Once all that is wanted is known. Returns the bytes of all batches together. */
uint64_t batch_begin(struct batch *batch);

/* Replaces the batch by the next. False if there is none. */
bool batch_advance(struct batch *batch, unsigned threads);

/* Returns the packet's mark. It gets the packets of one partition in order, on any one thread. */
typedef uint8_t packet_taker(void *state, const struct loaded_chunk *loaded, size_t index);
void batch_take_packets(const struct batch *batch, unsigned threads, packet_taker *take,
                        void *state);

/* Keeps the batch's contents beside those that are held, if at least half of them all are needed.
 * The second frees those that are held. */
bool batch_hold(struct batch *batch, uint64_t needed_bytes);
void batch_let_go(struct batch *batch);

void batch_release(struct batch *batch);

#endif
