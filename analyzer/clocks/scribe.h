/* Writes the events of a cluster's warps into a script, as the replay meets them. */
#ifndef RACETAPE_CLOCKS_SCRIBE_H
#define RACETAPE_CLOCKS_SCRIBE_H

#include "analyzer/clocks/groups.h"
#include "analyzer/clocks/mbarriers.h"

struct strong_read {
    uint64_t address;
    uint8_t scope; /* 0 if there has been none. */
};

struct later_copy {
    struct move move;
    struct access access;
};

struct warp_notes {
    struct strong_read last_reads[RT_WARP_LANES];
    struct move publication; /* That waits for its access, if it has lanes. */
    bool is_publishing;      /* With the access at hand. */
    uint32_t mbarrier;       /* Of the last transfer. */
    uint32_t odd_meeting;    /* The lanes whose next cluster barrier has the second slot. */
    struct groups copies, matrices, bulk_reads, bulk_writes;
    uint32_t matrix_groups; /* All that it has committed. */
    VECTOR(struct later_copy) later_copies;
};

/* Ready for scribe_begin when zeroed. */
struct scribe {
    struct script script;
    struct ranges written; /* Without ranks. */
    bool is_confused;      /* The events do not fit together, so the script may lack some order. */
    bool only_retells;     /* It then checks nothing, and keeps the flags that cannot race too. */

    const struct launch_facts *facts;
    uint64_t last_ticket;
    struct mbarriers mbarriers;
    VECTOR(struct warp_notes) warps;
};

void scribe_begin(struct scribe *scribe, const struct launch_facts *facts, uint32_t first_block);
void scribe_release(struct scribe *scribe);

/* Gives an address, as an access of that place names it, the rank of its block. */
uint64_t scribe_resolve(struct scribe *scribe, struct place place, uint64_t address);

/* Once for each access event, and then for each piece of it, resolved, that may race. */
void scribe_begin_access(struct scribe *scribe, struct place place, const struct rt_event *event,
                         const struct site *site);
void scribe_add_access(struct scribe *scribe, struct place place, uint32_t lanes,
                       struct access access);

/* Whether the event waits for wgmma that another warp of the warpgroup has yet to commit. */
bool scribe_awaits_warpgroup(struct scribe *scribe, struct place place,
                             const struct rt_event *event);

/* For every other event. Those with tickets come in the order of these. */
void scribe_take_event(struct scribe *scribe, struct place place, const struct rt_event *event);

#endif
