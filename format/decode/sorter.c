#include "format/decode/sorter.h"

#include <assert.h>
#include <string.h>

enum {
    MAX_SPARE_PACKETS = 2 * RT_BLOCK_WARPS,
};

bool sorted_block_copy_packets(struct sorted_block *block) {
    if (!TRY_RESERVE(block->copied, block->word_count))
        return false;
    FOR_EACH (packet, block->borrowed) {
        memcpy(block->copied.items + block->copied.count, *packet,
               words_of_packet(*packet) * sizeof **packet);
        block->copied.count += words_of_packet(*packet);
    }
    block->borrowed.count = 0;
    assert(block->copied.count == block->word_count);
    return true;
}

void sorted_block_release(struct sorted_block *block) {
    RELEASE(block->copied);
    RELEASE(block->borrowed);
}

static uint64_t key_of(const struct launch_progress *launch, uint32_t block) {
    return launch->layout->id << 32 | block;
}

static inline struct sorted_block *find_block(const struct block_sorter *sorter,
                                              const struct launch_progress *launch,
                                              uint32_t index) {
    uint32_t place = sorter->open.count ? map_get(&sorter->open_index, key_of(launch, index)) : 0;
    return place ? &sorter->open.items[place - 1] : NULL;
}

static struct sorted_block *open_block(struct block_sorter *sorter, struct launch_progress *launch,
                                       uint32_t index) {
    if (!TRY_PUSH(sorter->open, (struct sorted_block){launch, index}) ||
        !map_try_put(&sorter->open_index, key_of(launch, index), (uint32_t)sorter->open.count))
        return NULL;
    launch->open_blocks++;
    struct sorted_block *block = &sorter->open.items[sorter->open.count - 1];
    if (sorter->spares.count)
        block->borrowed = sorter->spares.items[--sorter->spares.count];
    return TRY_RESERVE(block->borrowed, launch->layout->warps) ? block : NULL;
}

/* The last open block takes its place. */
static bool end_block(struct block_sorter *sorter, struct sorted_block *block) {
    const struct sorted_block *last = &sorter->open.items[sorter->open.count - 1];
    if (!map_try_put(&sorter->open_index, key_of(last->launch, last->index),
                     (uint32_t)(block - sorter->open.items + 1)) ||
        !TRY_PUSH(sorter->ended, *block))
        return false;
    map_remove(&sorter->open_index, key_of(block->launch, block->index));
    assert(block->launch->open_blocks > 0);
    block->launch->open_blocks--;
    *block = *last;
    sorter->open.count--;
    return true;
}

static bool add_to_block(struct block_sorter *sorter, struct launch_progress *launch,
                         const struct rt_packet *packet) {
    const struct launch_layout *layout = launch->layout;
    uint32_t index = (uint32_t)packet->block;
    index = launch->by_cluster ? first_block_of_cluster(layout, index) : index;
    struct sorted_block *block = find_block(sorter, launch, index);
    if ((!block && !(block = open_block(sorter, launch, index))) ||
        !TRY_PUSH(block->borrowed, packet->words))
        return false;
    block->word_count += packet->word_count;
    if (!packet->last)
        return true;
    uint32_t threads = count_bits(exiting_lanes(layout, packet));
    launch->ended_threads += threads;
    block->ended_threads += threads;
    if (block->ended_threads != (launch->by_cluster ? layout->cluster_blocks : 1) * layout->threads)
        return true;
    if (packet->kind != RT_PACKET_TOKENS && !TRY_PUSH(launch->ended_blocks, index))
        return false;
    if (launch_has_ended(launch))
        launch_progress_release(launch);
    return end_block(sorter, block);
}

static bool begin_prediction(struct block_sorter *sorter, struct launch_progress *launch) {
    launch->is_too_large = launch_prediction_is_too_large(launch);
    if (launch->is_too_large)
        return true;
    sorter->has_ended = try_zeroed(launch->layout->blocks / 64 + 1, sizeof *sorter->has_ended);
    if (!sorter->has_ended)
        return false;
    FOR_EACH (index, launch->ended_blocks)
        sorter->has_ended[*index / 64] |= UINT64_C(1) << *index % 64;
    sorter->predicted = launch;
    sorter->next_block = 0;
    return true;
}

enum rt_status sorter_add(struct block_sorter *sorter, struct launch_progress *launch,
                          const struct rt_packet *packet) {
    assert(!sorter->predicted && packet->launch == launch->layout->id);
    if (launch->is_too_large)
        return RT_OK;
    if (!layout_admits(launch->layout, packet))
        return RT_CORRUPT;
    enum rt_status status =
        packet->kind == RT_PACKET_TOKENS ? RT_OK : launch_count_log(launch, packet);
    if (status != RT_OK)
        return status == RT_SYSTEM ? RT_SYSTEM : RT_OK;
    if (packet->kind != RT_PACKET_REST)
        return add_to_block(sorter, launch, packet) ? RT_OK : RT_SYSTEM;
    return !launch_can_be_predicted(launch, packet) || begin_prediction(sorter, launch) ? RT_OK
                                                                                        : RT_SYSTEM;
}

bool sorter_predict(struct block_sorter *sorter, size_t most) {
    struct launch_progress *launch = sorter->predicted;
    assert(launch && launch->references && most > 0);
    while (sorter->next_block < launch->layout->blocks && !launch->is_too_large &&
           sorter->ended.count < most) {
        uint32_t index = sorter->next_block++;
        if ((sorter->has_ended[index / 64] >> index % 64 & 1) ||
            (launch->by_cluster && first_block_of_cluster(launch->layout, index) != index))
            continue;
        struct sorted_block *open = find_block(sorter, launch, index);
        if (open ? !end_block(sorter, open)
                 : !TRY_PUSH(sorter->ended, (struct sorted_block){launch, index}))
            return false;
        sorter->ended.items[sorter->ended.count - 1].is_predicted = true;
    }
    if (sorter->ended.count < most) {
        discard(sorter->has_ended);
        sorter->has_ended = NULL;
        sorter->predicted = NULL;
    }
    return true;
}

void sorter_recycle(struct block_sorter *sorter, struct sorted_block *block) {
    if (block->copied.items)
        RELEASE(block->copied);
    block->borrowed.count = 0;
    if (!block->borrowed.items || block->borrowed.capacity > MAX_SPARE_PACKETS ||
        !TRY_PUSH(sorter->spares, block->borrowed))
        RELEASE(block->borrowed);
}

bool sorter_flush(struct block_sorter *sorter) {
    if (!TRY_RESERVE(sorter->ended, sorter->ended.count + sorter->open.count))
        return false;
    FOR_EACH (block, sorter->open) {
        block->launch->open_blocks--;
        sorter->ended.items[sorter->ended.count++] = *block;
    }
    sorter->open.count = 0;
    map_release(&sorter->open_index);
    return true;
}

void sorter_release(struct block_sorter *sorter) {
    FOR_EACH (block, sorter->open)
        sorted_block_release(block);
    FOR_EACH (block, sorter->ended)
        sorted_block_release(block);
    FOR_EACH (spare, sorter->spares)
        RELEASE(*spare);
    RELEASE(sorter->spares);
    RELEASE(sorter->open);
    RELEASE(sorter->ended);
    map_release(&sorter->open_index);
    discard(sorter->has_ended);
}
