#include "analyzer/reader/partitions.h"

#include "analyzer/base/parallel.h"

#include <assert.h>

enum sorted_as sort_in_parallel(struct partitions *partitions, struct launch_progress *launch,
                                const struct rt_packet *packet) {
    struct partition *partition = &partitions->all[partition_of(packet->launch)];
    assert(packet->kind != RT_PACKET_REST);
    enum rt_status status = sorter_add(&partition->sorter, launch, packet);
    if (status == RT_SYSTEM)
        end_without_memory();
    if (partition->sorter.ended.count == partition->end_of_waiting)
        return status == RT_OK ? SORTED_QUIETLY : SORTED_NOWHERE;
    partition->end_of_waiting++;
    assert(partition->sorter.ended.count == partition->end_of_waiting);
    return SORTED_AS_LAST;
}

void take_waiting_block(struct partitions *partitions, unsigned number) {
    struct partition *partition = &partitions->all[number];
    assert(partition->next_waiting < partition->end_of_waiting &&
           partition->sorter.ended.count == partition->end_of_waiting);
    PUSH(partitions->taken) = partition->sorter.ended.items[partition->next_waiting++];
    if (partition->next_waiting == partition->end_of_waiting)
        partition->next_waiting = partition->end_of_waiting = partition->sorter.ended.count = 0;
}

void take_ended_blocks(struct partitions *partitions, uint64_t launch) {
    struct partition *partition = &partitions->all[partition_of(launch)];
    for (size_t i = partition->end_of_waiting; i < partition->sorter.ended.count; i++)
        PUSH(partitions->taken) = partition->sorter.ended.items[i];
    partition->sorter.ended.count = partition->end_of_waiting;
}

void take_open_blocks(struct partitions *partitions) {
    for (unsigned i = 0; i < PARTITIONS; i++) {
        if (!partitions->all[i].sorter.open.count)
            continue;
        if (!sorter_flush(&partitions->all[i].sorter))
            end_without_memory();
        take_ended_blocks(partitions, i);
    }
}

void clear_taken_blocks(struct partitions *partitions) {
    FOR_EACH (block, partitions->taken)
        sorter_recycle(sorter_of(partitions, block->launch->layout->id), block);
    partitions->taken.count = 0;
}

uint64_t count_borrowed_bytes(const struct partitions *partitions) {
    uint64_t words = 0;
    for (unsigned i = 0; i < PARTITIONS; i++)
        FOR_EACH (block, partitions->all[i].sorter.open)
            words += block->word_count - block->copied.count;
    return words * sizeof(uint64_t);
}

static void copy_packets(void *sorter, unsigned worker, size_t index) {
    (void)worker;
    if (!sorted_block_copy_packets(&((struct block_sorter *)sorter)->open.items[index]))
        end_without_memory();
}

void copy_borrowed_packets(struct partitions *partitions, unsigned threads) {
    for (struct partition *partition = partitions->all; partition < partitions->all + PARTITIONS;
         partition++)
        run_parallel(threads, partition->sorter.open.count, copy_packets, &partition->sorter);
}

static void release_partition(void *all, unsigned worker, size_t index) {
    (void)worker;
    sorter_release(&((struct partition *)all)[index].sorter);
}

void partitions_release(struct partitions *partitions, unsigned threads) {
    assert(!partitions->taken.count);
    run_parallel(partitions->taken.capacity ? threads : 1, PARTITIONS, release_partition,
                 partitions->all);
    RELEASE(partitions->taken);
}
