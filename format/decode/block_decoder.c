#include "format/decode/block_decoder.h"

#include <assert.h>

enum {
    PREFETCHED_HEADERS = 16,
    PREFETCHED_LOGS = 2,
};

/* Whether the packet follows on those that the warp has. Logs are numbered by their launch. */
static bool admit_packet(struct warp_decoder *warp, const struct rt_packet *packet) {
    if (packet->kind != RT_PACKET_TOKENS) {
        warp->packets.count = warp->is_logged ? warp->packets.count : 0;
        warp->status = RT_OK;
        return warp->is_logged = true;
    }
    warp->is_closed |= packet->sequence != (warp->packets.count & rt_field_max(RT_PACKET_SEQUENCE));
    if (warp->is_closed || warp->is_logged)
        return false;
    warp->is_closed = packet->last;
    warp->status = packet->last ? RT_OK : RT_CORRUPT;
    return true;
}

/* Passes over the packets of other blocks of the cluster. */
static bool add_packets(struct block_decoder *decoder, uint32_t index, const uint64_t *words,
                        size_t count) {
    struct rt_cursor cursor = {(const uint8_t *)words, (const uint8_t *)(words + count)};
    for (struct rt_packet packet;
         cursor.next < cursor.end && rt_next_packet(&cursor, &packet) == RT_OK;) {
        assert(packet.warp < decoder->layout->warps);
        struct warp_decoder *warp = &decoder->warps[packet.warp];
        if (packet.block != index || !admit_packet(warp, &packet))
            continue;
        if (!warp->packets.count)
            prefetch_words(packet.words, packet.word_count);
        if (!TRY_PUSH(warp->packets, packet))
            return false;
    }
    return true;
}

static bool add_borrowed_packets(struct block_decoder *decoder, uint32_t index,
                                 const packet_places *packets) {
    for (size_t i = 0, fetched = 0; i < packets->count; i++) {
        for (; fetched < packets->count && fetched < i + PREFETCHED_HEADERS; fetched++)
            __builtin_prefetch(packets->items[fetched]);
        if (!add_packets(decoder, index, packets->items[i], words_of_packet(packets->items[i])))
            return false;
    }
    return true;
}

static bool add_predicted_logs(struct block_decoder *decoder, const struct launch_progress *launch,
                               uint32_t index) {
    for (unsigned number = 0; number < launch->layout->warps; number++) {
        struct warp_decoder *warp = &decoder->warps[number];
        if (warp->is_logged)
            continue;
        struct rt_packet packet;
        enum rt_status status = launch_predict(launch, index, number, &warp->predicted, &packet);
        if (status == RT_SYSTEM ||
            (status == RT_OK && admit_packet(warp, &packet) && !TRY_PUSH(warp->packets, packet)))
            return false;
    }
    return true;
}

bool block_decoder_sort(struct block_decoder *decoder, const struct sorted_block *block,
                        uint32_t index) {
    decoder->layout = block->launch->layout;
    decoder->offsets.used_words = 0;
    unsigned warps = decoder->layout->warps;
    assert(decoder->layout->is_supported && index < decoder->layout->blocks);
    for (struct warp_decoder *warp = decoder->warps; warp < decoder->warps + warps; warp++) {
        warp->status = RT_CORRUPT;
        warp->is_logged = warp->is_closed = false;
        warp->packets.count = warp->next_packet = 0;
        rt_decoder_reset(&warp->tokens);
    }
    bool has_memory = (!block->copied.count ||
                       add_packets(decoder, index, block->copied.items, block->copied.count)) &&
                      add_borrowed_packets(decoder, index, &block->borrowed);
    return has_memory &&
           (!block->is_predicted || add_predicted_logs(decoder, block->launch, index));
}

bool block_decoder_read_log(struct block_decoder *decoder, unsigned number) {
    struct warp_decoder *warp = &decoder->warps[number];
    if (!warp->is_logged)
        return true;
    log_decoder_reset(&warp->log, decoder->layout->code, lanes_of_warp(decoder->layout, number),
                      &decoder->offsets);
    const struct rt_packet *packets = warp->packets.items;
    for (size_t i = 0, fetched = 1; i < warp->packets.count; i++) {
        for (; fetched < warp->packets.count && fetched <= i + PREFETCHED_LOGS; fetched++)
            prefetch_words(packets[fetched].words, packets[fetched].word_count);
        if (!log_decoder_feed(&warp->log, &packets[i]))
            return false;
    }
    return true;
}

bool block_decoder_open(struct block_decoder *decoder, const struct sorted_block *block,
                        uint32_t index) {
    bool has_memory = block_decoder_sort(decoder, block, index);
    for (unsigned warp = 0; has_memory && warp < decoder->layout->warps; warp++)
        has_memory = block_decoder_read_log(decoder, warp);
    return has_memory;
}

void block_decoder_release(struct block_decoder *decoder) {
    shape_pool_release(&decoder->offsets);
    for (unsigned warp = 0; warp < RT_BLOCK_WARPS; warp++) {
        RELEASE(decoder->warps[warp].packets);
        RELEASE(decoder->warps[warp].log.entries);
        RELEASE(decoder->warps[warp].predicted.words);
    }
}

/* The sum stops once it is beyond the limit, so it cannot overflow. */
bool block_decoder_is_too_large(const struct block_decoder *decoder) {
    uint64_t steps = 0;
    for (unsigned warp = 0; warp < decoder->layout->warps; warp++) {
        steps += decoder->warps[warp].is_logged ? decoder->warps[warp].log.steps : 0;
        if (steps > decoding_limits.warp_events)
            return true;
    }
    return false;
}

void block_decoder_reuse_offsets(struct block_decoder *decoder) {
    decoder->offsets.used_words = 0;
    for (unsigned warp = 0; warp < decoder->layout->warps; warp++)
        decoder->warps[warp].log.entry.shaped_cells = 0;
}

bool warp_decoder_feed(struct warp_decoder *warp) {
    while (warp->tokens.next == warp->tokens.end && warp->next_packet < warp->packets.count) {
        const struct rt_packet *packet = &warp->packets.items[warp->next_packet++];
        rt_decoder_feed(&warp->tokens, packet);
        if (warp->next_packet < warp->packets.count)
            prefetch_words(packet[1].words, packet[1].word_count);
    }
    return warp->tokens.next != warp->tokens.end;
}
