/* Merges the logs of a warp's threads into one stream of events, as the binary engine would have
 * recorded it.
 *
 * Logs keep only each lane's own order. Lanes that are at the same entry, round and step form a
 * lane group, and the group that is furthest behind runs first. A group that reaches a barrier, a
 * __syncwarp or a collective waits until the other members have, and one that reaches a ticket
 * waits until no lower ticket can come. Groups split where their lanes differ, and join where they
 * meet again.
 *
 * Groups are never empty and share no lane, so there are at most as many as lanes. Tickets never
 * fall in the stream. */
#ifndef RACETAPE_DECODE_LOG_DECODER_H
#define RACETAPE_DECODE_LOG_DECODER_H

#include "format/decode/entries.h"

enum lane_group_state {
    LANES_BETWEEN_ENTRIES,
    LANES_RUNNABLE,
    LANES_AT_BARRIER,
    LANES_AT_SYNCWARP,
    LANES_AT_COLLECTIVE,
    LANES_AT_TICKET,
    LANES_HAVE_LOWEST_TICKET,
};

struct lane_group {
    uint32_t lanes;
    uint32_t entry, round, step;
    uint32_t rounds; /* How many each of its events covers; 0 until that is computed. */
    uint32_t done;   /* The lanes that have taken this step. */
    enum lane_group_state state;
    uint64_t awaited; /* The ticket, or the members. */
    uint32_t met;     /* After waiting at a collective, all the lanes that have come to it. */
};

struct entry_words {
    const uint64_t *words;             /* NULL where the lanes exit. */
    const struct log_stretch *stretch; /* As stretch_of_header gives it. */
    uint32_t lanes, count;
};

/* Steps that give no events. None when zeroed. */
struct ignored_steps {
    uint8_t traits;       /* Those with one of these. */
    const uint8_t *sites; /* Those with any trait whose site has a bit here. May be NULL. */
};

static inline bool has_site(const uint8_t *sites, uint32_t site) {
    return sites && (sites[site / 8] >> site % 8 & 1);
}

/* Ready for log_decoder_reset when zeroed. */
struct log_decoder {
    const struct code_table *code;
    VECTOR(struct entry_words) entries;
    uint64_t steps;               /* That those stand for, as far as it is below 2^63. */
    uint32_t live;                /* The lanes that have not exited. */
    enum rt_status status;        /* RT_OK, RT_CORRUPT, or RT_SYSTEM for a lack of memory. */
    struct ignored_steps ignored; /* Set by the user. */
    bool owes_shared_size;        /* The first warp of a launch begins with that event. */
    uint32_t shared_size;
    uint32_t met, waited, triggered; /* The lanes of each enum rt_site_variant. */
    uint64_t last_ticket;
    struct lane_group groups[RT_WARP_LANES];
    unsigned group_count;
    struct lane_group *running; /* NULL if one must be chosen. */
    uint32_t loaded;            /* 1 + the index of `entry`. */
    struct log_entry entry;
    const struct log_step *step; /* That gave the event, if it is an access. */
    struct rt_event event;
    uint64_t operands[MAX_LOGGED_OPERANDS];
};

void log_decoder_reset(struct log_decoder *decoder, const struct code_table *code, uint32_t lanes,
                       struct shape_pool *pool);

/* All packets come before the first event, and stay in memory until the next reset. The entries
 * before any damage are still decoded. False if memory runs out. */
bool log_decoder_feed(struct log_decoder *decoder, const struct rt_packet *packet);

/* NULL at the end, where the log was whole if `status` is RT_OK and no lane is live. */
const struct rt_event *log_decoder_next(struct log_decoder *decoder, uint32_t *site);

/* The steps that are left of the segment (see struct log_step) at which the decoder stands. */
static inline uint32_t log_decoder_segment_steps(const struct log_decoder *decoder) {
    const struct lane_group *group = decoder->running;
    return group && !decoder->entry.is_cut && group->step < decoder->entry.stretch->steps.count
               ? decoder->entry.stretch->steps.items[group->step].segment_steps
               : 0;
}

/* These two are for a decoder that stands at a segment. The first returns NULL at its end. */
const struct rt_event *log_decoder_next_in_segment(struct log_decoder *decoder, uint32_t *site);
void log_decoder_skip_segment(struct log_decoder *decoder);

#endif
