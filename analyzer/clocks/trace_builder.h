/* Turns the events of one unit into a linear trace, in the order in which the replay gives them. */
#ifndef RACETAPE_CLOCKS_TRACE_BUILDER_H
#define RACETAPE_CLOCKS_TRACE_BUILDER_H

#include "analyzer/clocks/access_sets.h"

/* Ready for builder_begin when zeroed. */
struct trace_builder {
    struct linear_trace trace;
    struct ranges written; /* Without ranks. */
    bool is_inconsistent;  /* The events do not fit together, so the trace may lack some order. */

    const struct launch_facts *facts;
    struct access_sets *sets;
    uint64_t last_ticket;
    VECTOR(struct warp_state) warps;
    VECTOR(struct mbarrier) mbarriers;
    VECTOR(uint32_t) mbarrier_addresses;
    struct map mbarrier_index; /* By the address. */
};

/* With `sets`, the trace gets access sets, and `written` stays empty. */
void builder_begin(struct trace_builder *builder, const struct launch_facts *facts,
                   uint32_t first_block, struct access_sets *sets);
void builder_release(struct trace_builder *builder);

/* Gives a shared address, as that warp names it, the rank of its block. */
uint64_t with_rank(struct trace_builder *builder, struct warp_id issuer, uint64_t address);

/* Once for each access event, and then for each piece of it that may race, with its rank. */
void builder_begin_access(struct trace_builder *builder, struct warp_id issuer,
                          const struct rt_event *event, const struct site *site);
void builder_add_access(struct trace_builder *builder, struct warp_id issuer, uint32_t lanes,
                        struct access access);

/* Whether the event waits for wgmma that another warp of the warpgroup has yet to commit. */
bool awaits_warpgroup(const struct trace_builder *builder, struct warp_id issuer,
                      const struct rt_event *event);

/* For every other event. Those with tickets come in the order of these. `site` may be NO_SITE. */
void builder_take_event(struct trace_builder *builder, struct warp_id issuer,
                        const struct rt_event *event, uint32_t site);

/* Before an mbarrier's event, for its access to the mbarrier's own bytes. */
void builder_add_mbarrier_access(struct trace_builder *builder, struct warp_id issuer,
                                 struct access access);

/* Its part for RT_EVENT_MBARRIER. A transfer sets `index` to that of its mbarrier. */
void take_mbarrier_event(struct trace_builder *builder, struct warp_id issuer,
                         const struct rt_event *event, enum ordering ordering, uint32_t *index);

/* The sync object to which that mbarrier's arrivals release. */
uint32_t arrivals_of_mbarrier(uint32_t index);

/* Unlike its number, this does not depend on which mbarrier was used first. */
uint64_t name_of_object(const struct trace_builder *builder, uint32_t object);

#endif
