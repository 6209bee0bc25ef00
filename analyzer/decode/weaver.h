/* Turns the logs of a warp into one stream of events.
 *
 * Logs keep only each lane's own order. Lanes that are at one place in them form a strand, and the
 * strand that is furthest behind runs first. One that reaches a barrier or a __syncwarp stays until
 * the others have, and one that reaches a ticket until no lower one can come. */
#ifndef RACETAPE_DECODE_WEAVER_H
#define RACETAPE_DECODE_WEAVER_H

#include "analyzer/decode/entries.h"
#include "analyzer/model/recording.h"

enum strand_state {
    STRAND_SEEKS, /* Its next entry. */
    STRAND_RUNS,
    STRAND_AT_BARRIER,
    STRAND_AT_SYNCWARP,
    STRAND_AT_TICKET,
    STRAND_HAS_TURN,
};

struct strand {
    uint32_t lanes;
    uint32_t entry, round, step;
    uint32_t rounds; /* That it tells at once; 0 until that is known. */
    uint32_t done;   /* The lanes that have taken this step. */
    enum strand_state state;
    uint64_t awaited; /* The ticket, or the members. */
};

struct logged_entry {
    const uint64_t *words, *end; /* NULL for an exit. */
    uint32_t lanes;
};

/* Ready when zeroed. */
struct weaver {
    const struct kernel *kernel;
    VECTOR(struct logged_entry) entries;
    uint32_t live;
    bool is_damaged;
    uint8_t ignored; /* Steps with one of these traits make no events. Not for damaged logs. */
    bool tells_shared_size;
    uint32_t shared_size;
    uint32_t met, waited, triggered; /* The lanes of each enum rt_site_variant. */
    uint64_t last_ticket;
    struct strand strands[RT_WARP_LANES];
    unsigned strand_count;
    struct strand *running;
    uint32_t loaded; /* 1 + the index of `entry`. */
    struct entry entry;
    struct rt_event event;
    uint64_t operands[MAX_STEP_OPERANDS];
};

void weaver_reset(struct weaver *weaver, const struct kernel *kernel, uint32_t lanes,
                  struct offset_pool *pool);

/* All packets come before the first event, and stay in memory until the next reset. */
void weaver_feed(struct weaver *weaver, const struct rt_packet *packet);

/* NULL at the end. `site` becomes an index into the kernel's sites, or UINT32_MAX. */
const struct rt_event *weaver_next(struct weaver *weaver, uint32_t *site);

/* The steps that are left of the passage in which the last event has left the weaver, or 0. */
static inline uint32_t weaver_passage_steps(const struct weaver *weaver) {
    const struct strand *strand = weaver->running;
    return strand && strand->step < weaver->entry.stretch->steps.count
               ? weaver->entry.stretch->steps.items[strand->step].passage_steps
               : 0;
}

/* These two are for a weaver that is in a passage. The first returns NULL at the end of it. */
const struct rt_event *weaver_next_in_passage(struct weaver *weaver, uint32_t *site);
void weaver_skip_passage(struct weaver *weaver);

#endif
