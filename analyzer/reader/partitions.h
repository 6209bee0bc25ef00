/* Sorts packets into blocks on several threads, with a sorter for each partition of the launches.
 * The blocks that have ended are then taken one by one, in the order of the packets. */
#ifndef RACETAPE_READER_PARTITIONS_H
#define RACETAPE_READER_PARTITIONS_H

#include "analyzer/reader/batches.h"
#include "format/decode/sorter.h"

#include <stdalign.h>

struct partition {
    alignas(64) struct block_sorter sorter;
    size_t next_waiting, end_of_waiting; /* Those of the sorter's ended blocks that wait. */
};

/* Ready when zeroed. */
struct partitions {
    struct partition all[PARTITIONS];
    VECTOR(struct sorted_block) taken;
};

/* What has become of a packet. */
enum sorted_as {
    SORTED_QUIETLY,
    SORTED_AS_LAST, /* Its block waits. */
    SORTED_NOWHERE, /* It does not fit its launch. */
};

/* On any thread, for a packet that is not of kind RT_PACKET_REST. */
enum sorted_as sort_in_parallel(struct partitions *partitions, struct launch_progress *launch,
                                const struct rt_packet *packet);

/* The rest are for one thread. This takes the block that such a packet has ended in a partition. */
void take_waiting_block(struct partitions *partitions, unsigned number);

static inline struct block_sorter *sorter_of(struct partitions *partitions, uint64_t launch) {
    return &partitions->all[partition_of(launch)].sorter;
}

/* Those that the caller itself has had that launch's sorter end. */
void take_ended_blocks(struct partitions *partitions, uint64_t launch);

/* Once there are no more packets. */
void take_open_blocks(struct partitions *partitions);

void clear_taken_blocks(struct partitions *partitions);

/* Of the chunks that open blocks point into. The second makes the blocks copy them. */
uint64_t count_borrowed_bytes(const struct partitions *partitions);
void copy_borrowed_packets(struct partitions *partitions, unsigned threads);

void partitions_release(struct partitions *partitions, unsigned threads);

#endif
