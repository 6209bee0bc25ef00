#include "analyzer/decode/streams.h"

struct linker {
    struct streams *streams;
    const struct block *block;
    uint32_t closed; /* The warps that have ended, or lost a packet. */
    size_t tails[RT_BLOCK_WARPS];
    uint64_t sequences[RT_BLOCK_WARPS];
};

static void feed_log(struct streams *streams, const struct launch *launch,
                     const struct rt_packet *packet) {
    struct warp_stream *stream = &streams->warps[packet->warp];
    if (!stream->is_logged)
        weaver_reset(&stream->weaver, launch->kernel, lanes_of_warp(launch, packet->warp),
                     &streams->offsets);
    stream->is_logged = stream->whole = true;
    weaver_feed(&stream->weaver, packet);
}

static void link_packets(struct linker *linker, const uint64_t *words, size_t count) {
    struct streams *streams = linker->streams;
    struct rt_cursor cursor = {(const uint8_t *)words, (const uint8_t *)(words + count)};
    for (struct rt_packet packet; rt_next_packet(&cursor, &packet) == RT_OK;) {
        if (packet.block != linker->block->index)
            continue;
        if (packet.kind != RT_PACKET_TOKENS) {
            feed_log(streams, linker->block->launch, &packet);
            continue;
        }
        unsigned warp = packet.warp;
        if (packet.sequence != (linker->sequences[warp]++ & rt_field_max(RT_PACKET_SEQUENCE)))
            linker->closed |= 1U << warp;
        if (linker->closed >> warp & 1)
            continue;
        linker->closed |= (uint32_t)packet.last << warp;
        streams->warps[warp].whole = packet.last;
        PUSH(streams->packets) = (struct linked_packet){packet, 0};
        size_t *tail = &linker->tails[warp];
        *(*tail ? &streams->packets.items[*tail - 1].next : &streams->warps[warp].next_packet) =
            streams->packets.count;
        *tail = streams->packets.count;
    }
}

void streams_open(struct streams *streams, const struct block *block) {
    struct linker linker = {streams, block};
    streams->kernel = block->launch->kernel;
    streams->packets.count = streams->offsets.used = 0;
    for (unsigned warp = 0; warp < warps_per_block(block->launch); warp++) {
        streams->warps[warp].next_packet = 0;
        streams->warps[warp].whole = streams->warps[warp].is_logged = false;
        rt_decoder_reset(&streams->warps[warp].decoder);
        tensor_copy_reset(&streams->warps[warp].tensor, block);
    }
    if (block->kept.count)
        link_packets(&linker, block->kept.items, block->kept.count);
    FOR_EACH (packet, block->recent)
        link_packets(&linker, *packet, packet_words(*packet));
    struct rt_packet predicted;
    for (unsigned warp = 0; block->lessons && warp < warps_per_block(block->launch); warp++)
        if (!streams->warps[warp].is_logged &&
            predict_packet(block->lessons, block->launch, block->index, warp,
                           &streams->warps[warp].predicted, &predicted))
            feed_log(streams, block->launch, &predicted);
}

void streams_release(struct streams *streams) {
    RELEASE(streams->packets);
    offset_pool_release(&streams->offsets);
    for (unsigned warp = 0; warp < RT_BLOCK_WARPS; warp++) {
        RELEASE(streams->warps[warp].weaver.entries);
        RELEASE(streams->warps[warp].predicted.words);
    }
}

static uint32_t site_of(const struct streams *streams, struct warp_stream *stream,
                        const struct rt_event *event) {
    if (event->continues)
        return stream->sites[event->entry];
    uint32_t site = map_get(&streams->kernel->site_index, event->site) - 1;
    if (event->kind == RT_EVENT_ACCESS)
        stream->sites[event->entry] = site;
    return site;
}

static const struct rt_event *next_token(struct streams *streams, struct warp_stream *stream,
                                         uint32_t *site) {
    const struct rt_event *event = NULL;
    enum rt_status status = RT_OK;
    while ((status = rt_next_event(&stream->decoder, &event)) == RT_END && stream->next_packet) {
        const struct linked_packet *linked = &streams->packets.items[stream->next_packet - 1];
        rt_decoder_feed(&stream->decoder, &linked->packet);
        stream->next_packet = linked->next;
    }
    if (status == RT_CORRUPT) {
        stream->whole = false;
        stream->next_packet = 0;
    }
    if (event)
        *site = site_of(streams, stream, event);
    return event;
}

static const struct rt_event *next_logged(struct warp_stream *stream, uint32_t *site) {
    const struct rt_event *event = weaver_next(&stream->weaver, site);
    if (!event)
        stream->whole = !stream->weaver.live && !stream->weaver.is_damaged;
    return event;
}

const struct rt_event *next_event(struct streams *streams, unsigned warp, uint32_t *site) {
    struct warp_stream *stream = &streams->warps[warp];
    if (stream->tensor.stage != TENSOR_DONE) {
        *site = stream->tensor.site;
        return tensor_copy_next(&stream->tensor);
    }
    const struct rt_event *event =
        stream->is_logged ? next_logged(stream, site) : next_token(streams, stream, site);
    if (event && event->kind == RT_EVENT_TENSOR_COPY)
        return tensor_copy_begin(&stream->tensor, event, *site);
    return event;
}
