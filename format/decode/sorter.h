/* Sorts the interleaved packets of a process into blocks.
 *
 * A block is open from its first packet until all its threads have exited. Then it moves to
 * `ended`, from where the user takes it, so memory is bounded by the blocks in flight. A block
 * points to its packets where they lie, and copies them only if it outlasts their chunk.
 *
 * A packet may also declare the rest of its launch to be predicted. Those blocks can be millions,
 * so the user asks for them in portions, before the next packet is added. */
#ifndef RACETAPE_DECODE_SORTER_H
#define RACETAPE_DECODE_SORTER_H

#include "format/decode/launches.h"
#include "support/bits.h"

typedef VECTOR(const uint64_t *) packet_places;

struct sorted_block {
    struct launch_progress *launch;
    uint32_t index;
    uint32_t ended_threads;
    bool is_predicted; /* Its warps without packets are silent, and not lost. */
    uint64_t word_count;
    VECTOR(uint64_t) copied; /* Its earlier packets. */
    packet_places borrowed;  /* The later ones, which still lie in their chunks. */
};

static inline uint32_t words_of_packet(const uint64_t *packet) {
    return (uint32_t)rt_unpack(packet[0], RT_PACKET_WORDS);
}

/* Packets have left the cache when their block is read, and are too short for the processor to see
 * what comes next. */
static ALWAYS_INLINE void prefetch_words(const uint64_t *words, size_t count) {
    enum {
        LINE_WORDS = 8
    };
    for (size_t i = 0; i < count; i += LINE_WORDS)
        __builtin_prefetch(words + i);
}

/* Due for each open block before a chunk is freed. False if memory runs out. */
bool sorted_block_copy_packets(struct sorted_block *block);
void sorted_block_release(struct sorted_block *block);

/* Ready when zeroed. After RT_SYSTEM or false, for a lack of memory, it can only be released. */
struct block_sorter {
    VECTOR(struct sorted_block) open, ended;
    VECTOR(packet_places) spares; /* Empty ones, for their memory. */
    struct map open_index;        /* From a launch's id and a block to 1 + an index into `open`. */

    struct launch_progress *predicted; /* The launch whose blocks are being predicted, or NULL. */
    uint64_t *has_ended;               /* A bit for each of its blocks. */
    uint32_t next_block;
};

/* The launch must stay where it is while it has blocks here. RT_CORRUPT if the packet does not fit
 * it. Other losses show only as blocks that are missing or incomplete. */
enum rt_status sorter_add(struct block_sorter *sorter, struct launch_progress *launch,
                          const struct rt_packet *packet);

/* Due while `predicted` is set. It ends predicted blocks until `ended` has `most`, and the first
 * call that leaves fewer ends the prediction. The user releases the launch's progress after those
 * blocks, and adds no packet to it before. */
bool sorter_predict(struct block_sorter *sorter, size_t most);

/* In the place of releasing a block that was taken from `ended`. It keeps its memory. */
void sorter_recycle(struct block_sorter *sorter, struct sorted_block *block);

/* Ends the open blocks, once there are no more packets. */
bool sorter_flush(struct block_sorter *sorter);

void sorter_release(struct block_sorter *sorter);

#endif
