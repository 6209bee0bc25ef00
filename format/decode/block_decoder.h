/* The events of each warp of one block, in order and up to the first loss, whichever engine
 * recorded them and whether or not they were predicted.
 *
 * Each warp has a decoder of its own, so the warps can be read in any interleaving. An event is
 * valid until the next one of its warp, and the offsets of its shape until the next block. */
#ifndef RACETAPE_DECODE_BLOCK_DECODER_H
#define RACETAPE_DECODE_BLOCK_DECODER_H

#include "format/decode/log_decoder.h"
#include "format/decode/sorter.h"
#include "format/decode/tokens.h"

struct warp_decoder {
    /* RT_OK while no loss has shown. Otherwise RT_CORRUPT, or RT_SYSTEM for a lack of memory. */
    enum rt_status status;
    bool is_logged;
    struct log_decoder log;
    struct packet_copy predicted;

    VECTOR(struct rt_packet) packets;
    size_t next_packet;               /* From here on, for tokens. */
    bool is_closed;                   /* It has ended, or lost a packet. */
    uint32_t sites[RT_SHAPE_ENTRIES]; /* Of the token decoder's entries. */
    struct rt_decoder tokens;
};

/* It is large, so one serves many blocks. Ready when zeroed. */
struct block_decoder {
    const struct launch_layout *layout;
    struct shape_pool offsets;
    struct warp_decoder warps[RT_BLOCK_WARPS];
};

/* Begins the block with this index, which is that of `block` or another of its cluster. The packets
 * must stay where they are. False if memory runs out. */
bool block_decoder_open(struct block_decoder *decoder, const struct sorted_block *block,
                        uint32_t index);
void block_decoder_release(struct block_decoder *decoder);

/* The two halves of that, for a user that may not need the events of each warp. The second is due
 * before a warp's first event. */
bool block_decoder_sort(struct block_decoder *decoder, const struct sorted_block *block,
                        uint32_t index);
bool block_decoder_read_log(struct block_decoder *decoder, unsigned number);

/* Whether the logs of the open block alone exceed the limit on a launch's events. */
bool block_decoder_is_too_large(const struct block_decoder *decoder);

/* Bounds memory for a user that keeps no shapes: it ends the validity of all offsets so far. */
void block_decoder_reuse_offsets(struct block_decoder *decoder);

/* Goes on to the next packet with tokens. False if there is none. */
bool warp_decoder_feed(struct warp_decoder *warp);

/* A run has the site of the access that it continues, which spares a look-up. */
static inline const struct rt_event *next_token(const struct code_table *code,
                                                struct warp_decoder *warp, uint32_t *site) {
    if (warp->tokens.next == warp->tokens.end && !warp_decoder_feed(warp))
        return NULL;
    uint64_t word = *warp->tokens.next;
    uint64_t type = rt_unpack(word, RT_TOKEN_TYPE);
    uint32_t *of_entry = &warp->sites[rt_unpack(word, RT_TOKEN_ENTRY)];
    *site = type == RT_TOKEN_RUN ? *of_entry : find_site(code, rt_unpack(word, RT_TOKEN_SITE));
    if (type != RT_TOKEN_EVENT)
        *of_entry = *site;
    const struct rt_event *event = decode_token(&warp->tokens);
    if (!event) {
        warp->status = RT_CORRUPT;
        warp->packets.count = 0;
    }
    return event;
}

/* NULL at the end, where the warp's status tells whether it was whole. `site` becomes what
 * find_site gives for the event's key. */
static inline const struct rt_event *block_decoder_next(struct block_decoder *decoder,
                                                        unsigned number, uint32_t *site) {
    struct warp_decoder *warp = &decoder->warps[number];
    if (!warp->is_logged)
        return next_token(decoder->layout->code, warp, site);
    const struct rt_event *event = log_decoder_next(&warp->log, site);
    if (!event)
        warp->status = warp->log.status == RT_OK && warp->log.live ? RT_CORRUPT : warp->log.status;
    return event;
}

#endif
