#include "format/decode/log_decoder.h"

#include "format/decode/collectives.h"
#include "support/bits.h"

#include <assert.h>

enum {
    PREFETCHED_ENTRIES = 4,
};

void log_decoder_reset(struct log_decoder *decoder, const struct code_table *code, uint32_t lanes,
                       struct shape_pool *pool) {
    assert(lanes);
    decoder->code = code;
    decoder->entries.count = 0;
    decoder->steps = 0;
    decoder->live = lanes;
    decoder->status = RT_OK;
    decoder->owes_shared_size = false;
    decoder->met = decoder->waited = decoder->triggered = decoder->loaded = 0;
    decoder->last_ticket = 0;
    decoder->ignored = (struct ignored_steps){0};
    decoder->groups[0] = (struct lane_group){lanes};
    decoder->group_count = 1;
    decoder->running = NULL;
    decoder->entry.pool = pool;
}

bool log_decoder_feed(struct log_decoder *decoder, const struct rt_packet *packet) {
    const uint64_t *end = packet->words + packet->word_count;
    const uint64_t *at = packet->words + RT_LOG_HEADER_WORDS;
    decoder->owes_shared_size = packet->block == 0 && packet->warp == 0;
    decoder->shared_size = (uint32_t)rt_unpack(at[-1], RT_LOG_DYNAMIC_SHARED);
    uint32_t lanes = (uint32_t)rt_unpack(at[-1], RT_LOG_LANES);
    if (!TRY_RESERVE(decoder->entries, decoder->entries.count + packet->word_count))
        return false;
    for (const uint64_t *next = NULL; at < end && decoder->status == RT_OK; at = next) {
        if (!(next = entry_end(at, end))) {
            decoder->status = RT_CORRUPT;
            break;
        }
        const struct log_stretch *stretch = stretch_of_header(decoder->code, *at);
        decoder->entries.items[decoder->entries.count++] = (struct entry_words){
            at, stretch, (uint32_t)rt_unpack(*at, RT_ENTRY_LANES), (uint32_t)(next - at)};
        decoder->steps += decoder->steps >> 63 ? 0 : entry_count_steps(stretch, at, next);
    }
    return !packet->last || decoder->status != RT_OK ||
           TRY_PUSH(decoder->entries, (struct entry_words){.lanes = lanes});
}

/* Moves some of its lanes to a new group at the same place. */
static struct lane_group *split(struct log_decoder *decoder, struct lane_group *group,
                                uint32_t lanes) {
    if (lanes == group->lanes)
        return group;
    assert(lanes && !(lanes & ~group->lanes) && decoder->group_count < RT_WARP_LANES);
    struct lane_group *part = &decoder->groups[decoder->group_count++];
    *part = *group;
    part->lanes = lanes;
    group->lanes &= ~lanes;
    return part;
}

static void drop(struct log_decoder *decoder, struct lane_group *group) {
    *group = decoder->groups[--decoder->group_count];
    decoder->running = NULL;
}

static void leave_entry(struct lane_group *group) {
    *group = (struct lane_group){group->lanes, group->entry + 1};
}

/* Lanes whose logs end without an exit are dropped, and stay among the live ones. */
static void find_next_entry(struct log_decoder *decoder, struct lane_group *group) {
    while (group->entry < decoder->entries.count &&
           !(decoder->entries.items[group->entry].lanes & group->lanes))
        group->entry++;
    if (group->entry == decoder->entries.count) {
        drop(decoder, group);
        return;
    }
    uint32_t absent = group->lanes & ~decoder->entries.items[group->entry].lanes;
    if (absent)
        leave_entry(split(decoder, group, absent));
    group->state = LANES_RUNNABLE;
}

static inline bool is_behind(const struct lane_group *a, const struct lane_group *b) {
    if (a->entry != b->entry)
        return a->entry < b->entry;
    return a->round != b->round ? a->round < b->round : a->step < b->step;
}

/* The first is not ahead of the second. */
static bool can_join(const struct lane_group *a, const struct lane_group *b) {
    return a->state == LANES_RUNNABLE && b->state == LANES_RUNNABLE && !is_behind(a, b) &&
           a->rounds == b->rounds && a->met == b->met;
}

static void sort_and_join(struct log_decoder *decoder) {
    struct lane_group *groups = decoder->groups;
    unsigned count = decoder->group_count;
    unsigned kept = count > 0;
    for (unsigned i = 1; i < count; i++) {
        if (kept == i && !is_behind(&groups[i], &groups[i - 1]) &&
            !can_join(&groups[i - 1], &groups[i])) {
            kept++; /* Most stay where they are. */
            continue;
        }
        struct lane_group moving = groups[i];
        unsigned at = kept;
        while (at && is_behind(&moving, &groups[at - 1]))
            at--;
        if (at && can_join(&groups[at - 1], &moving)) {
            groups[at - 1].lanes |= moving.lanes;
            groups[at - 1].done |= moving.done;
            continue;
        }
        for (unsigned j = kept++; j > at; j--)
            groups[j] = groups[j - 1];
        groups[at] = moving;
    }
    decoder->group_count = kept;
}

static uint32_t lanes_waiting(const struct log_decoder *decoder, enum lane_group_state state,
                              uint64_t awaited) {
    uint32_t lanes = 0;
    for (unsigned i = 0; i < decoder->group_count; i++)
        if (decoder->groups[i].state == state && decoder->groups[i].awaited == awaited)
            lanes |= decoder->groups[i].lanes;
    return lanes;
}

static void release(struct lane_group *group, uint32_t arrived) {
    group->met = group->state == LANES_AT_COLLECTIVE ? arrived : group->met;
    group->state = LANES_RUNNABLE;
}

static bool awaits_members(const struct lane_group *group) {
    return group->state == LANES_AT_SYNCWARP || group->state == LANES_AT_COLLECTIVE;
}

/* Those at which all live members have arrived. */
static void release_barriers(struct log_decoder *decoder) {
    uint32_t released = 0;
    uint32_t arrived[RT_WARP_LANES];
    for (unsigned i = 0; i < decoder->group_count; i++) {
        const struct lane_group *group = &decoder->groups[i];
        if (group->state != LANES_AT_BARRIER && !awaits_members(group))
            continue;
        arrived[i] = lanes_waiting(decoder, group->state, group->awaited);
        released |= (uint32_t) !(group->awaited & decoder->live & ~arrived[i]) << i;
    }
    FOR_EACH_BIT (i, released)
        release(&decoder->groups[i], arrived[i]);
}

/* The group to run next, or NULL at the end. Lanes that logged an entry together wait for each
 * other at its start, unless nothing else can run. So does a __syncwarp or collective that
 * cannot be matched, which is for the user to judge. */
static struct lane_group *choose(struct log_decoder *decoder) {
    struct lane_group *lowest_ticket = NULL;
    struct lane_group *stalled = NULL;
    uint32_t behind = 0;
    for (struct lane_group *group = decoder->groups; group < decoder->groups + decoder->group_count;
         behind |= group++->lanes) {
        assert(group->lanes && !(group->lanes & behind));
        if (group->state == LANES_RUNNABLE &&
            (group->round || group->step || !(decoder->entries.items[group->entry].lanes & behind)))
            return group;
        if (group->state == LANES_AT_TICKET &&
            (!lowest_ticket || group->awaited < lowest_ticket->awaited))
            lowest_ticket = group;
        else if (group->state == LANES_RUNNABLE ? !stalled || stalled->state != LANES_RUNNABLE
                                                : awaits_members(group) && !stalled)
            stalled = group;
    }
    if (lowest_ticket)
        lowest_ticket->state = LANES_HAVE_LOWEST_TICKET;
    else if (stalled && (stalled->state == LANES_RUNNABLE || behind == decoder->live))
        release(stalled, stalled->lanes);
    else
        return NULL;
    return lowest_ticket ? lowest_ticket : stalled;
}

static struct lane_group *schedule(struct log_decoder *decoder) {
    unsigned states = 0; /* As a set. */
    for (struct lane_group *group = decoder->groups;
         group < decoder->groups + decoder->group_count;) {
        if (group->state == LANES_BETWEEN_ENTRIES)
            find_next_entry(decoder, group);
        else
            states |= 1U << group++->state;
    }
    if (decoder->group_count == 1 && decoder->groups[0].state == LANES_RUNNABLE)
        return decoder->groups;
    if (states & (1U << LANES_AT_BARRIER | 1U << LANES_AT_SYNCWARP | 1U << LANES_AT_COLLECTIVE))
        release_barriers(decoder);
    sort_and_join(decoder);
    return choose(decoder);
}

static void end_round(struct log_decoder *decoder, struct lane_group *group) {
    uint32_t fewest = 0;
    group->round += group->rounds;
    group->step = group->rounds = 0;
    uint32_t staying =
        decoder->entry.stretch->repeats
            ? entry_lanes_beyond(&decoder->entry, group->lanes, group->round, &fewest)
            : 0;
    if (staying != group->lanes)
        leave_entry(staying ? split(decoder, group, group->lanes & ~staying) : group);
    /* Most warps are one group most of the time, and need no scheduling. */
    if (decoder->group_count == 1 && group->entry < decoder->entries.count &&
        !(group->lanes & ~decoder->entries.items[group->entry].lanes))
        group->state = LANES_RUNNABLE;
    else
        decoder->running = NULL;
}

/* How many rounds the next events can cover: up to the last one that all lanes run. */
static uint32_t rounds_at_once(const struct log_decoder *decoder, const struct lane_group *group) {
    uint32_t fewest = 0;
    const struct log_entry *entry = &decoder->entry;
    bool may_meet_others = entry->stretch->has_collectives && group->lanes != decoder->live;
    return entry->has_runs && !may_meet_others &&
                   entry_lanes_beyond(entry, group->lanes, group->round, &fewest)
               ? fewest - group->round
               : 1;
}

/* Narrows `lanes` to one variant of the step's site. */
static inline void choose_variant(struct log_decoder *decoder, const struct log_step *step,
                                  uint32_t *lanes, uint32_t *key, uint32_t *site) {
    *key = step->key;
    *site = step->site;
    if (!(decoder->met | decoder->waited | decoder->triggered))
        return;
    *lanes =
        lanes_like_first(lanes_like_first(lanes_like_first(*lanes, decoder->met), decoder->waited),
                         decoder->triggered);
    *key += (*lanes & decoder->waited ? RT_VARIANT_WAITED
             : *lanes & decoder->met  ? RT_VARIANT_MET_OTHERS
                                      : 0U) +
            (*lanes & decoder->triggered ? RT_VARIANT_TRIGGERED : 0U);
    *site = find_site(decoder->code, *key);
}

static void pass_lanes(struct log_decoder *decoder, struct lane_group *group,
                       const struct rt_event *event) {
    group->done |= event->shape.lanes;
    if (decoder->code->waits_for_grid &&
        (event->kind == RT_EVENT_BARRIER || event->kind == RT_EVENT_SYNCWARP ||
         rt_has_ticket(event->kind)))
        decoder->met |= event->shape.lanes;
}

static void block_lanes(struct log_decoder *decoder, struct lane_group *group,
                        enum lane_group_state state, uint64_t awaited) {
    group = split(decoder, group, decoder->event.shape.lanes);
    group->state = state;
    group->awaited = awaited;
    decoder->running = NULL;
    if (state != LANES_AT_TICKET && state != LANES_AT_COLLECTIVE) {
        group->step++;
        group->done = 0;
    }
}

/* Applies an event other than an access to the lane groups. False if it is none for the user, or
 * must wait for lower tickets. A spin loop may have left a read's ticket out of order, so tickets
 * are raised to the highest so far. */
static bool synchronise(struct log_decoder *decoder, struct lane_group *group) {
    struct rt_event *event = &decoder->event;
    uint32_t lanes = event->shape.lanes;
    bool is_alone = lanes == decoder->live;
    if (rt_has_ticket(event->kind)) {
        if (!is_alone && group->state != LANES_HAVE_LOWEST_TICKET) {
            block_lanes(decoder, group, LANES_AT_TICKET, event->operands[0]);
            return false;
        }
        group->state = LANES_RUNNABLE;
        if (event->operands[0] > decoder->last_ticket)
            decoder->last_ticket = event->operands[0];
        event->operands[0] = decoder->operands[0] = decoder->last_ticket;
    }
    pass_lanes(decoder, group, event);
    if (!is_alone && (event->kind == RT_EVENT_BARRIER || event->kind == RT_EVENT_ARRIVE))
        block_lanes(decoder, group, LANES_AT_BARRIER, UINT32_MAX);
    else if (!is_alone && event->kind == RT_EVENT_SYNCWARP)
        block_lanes(decoder, group, LANES_AT_SYNCWARP, event->operands[0]);
    decoder->waited |= (int)event->kind == RT_STEP_GRID_WAIT ? lanes : 0;
    decoder->triggered |= (int)event->kind == RT_STEP_GRID_TRIGGER ? lanes : 0;
    return (int)event->kind != RT_STEP_GRID_WAIT && (int)event->kind != RT_STEP_GRID_TRIGGER;
}

static void next_step(struct lane_group *group) {
    group->step++;
    group->done = group->met = 0;
}

/* Its lanes first wait for the other members, as they did on the GPU. */
static enum decoded take_collective(struct log_decoder *decoder, struct lane_group *group,
                                    const struct log_step *step, uint32_t lanes) {
    struct collective collective = {lanes, group->met ? group->met : lanes | group->done,
                                    decoder->live, step->argument};
    collective.cell = entry_value(&decoder->entry, step, group->round, &collective.lanes) +
                      (uint32_t)step->offset;
    uint32_t mask = (uint32_t)rt_unpack(collective.cell, RT_COLLECTIVE_MASK);
    if (group->met || (collective.lanes & ~mask) || !(mask & decoder->live & ~collective.present))
        return judge_collective(collective, &decoder->event);
    decoder->event.shape.lanes = collective.present & mask & group->lanes;
    block_lanes(decoder, group, LANES_AT_COLLECTIVE, mask);
    decoder->event.shape.lanes = 0;
    return DECODED_NOTHING;
}

/* The entry of a thread that has faulted tells how many of its steps ran. */
static uint32_t lanes_at_step(const struct log_entry *entry, uint32_t lanes, uint32_t step) {
    uint32_t fewest = 0;
    return (lanes & ~entry_lanes_beyond(entry, lanes, 0, &fewest)) |
           entry_lanes_beyond(entry, lanes, step + 1, &fewest);
}

static inline bool is_ignored(const struct log_decoder *decoder, const struct log_step *step) {
    return (step->traits & decoder->ignored.traits) ||
           (step->traits && has_site(decoder->ignored.sites, step->site) &&
            !(decoder->met | decoder->waited | decoder->triggered));
}

/* Advances the group to the next step before `end` that some of its lanes must take, and returns
 * those, or 0. */
static ALWAYS_INLINE uint32_t find_step(struct log_decoder *decoder, struct lane_group *group,
                                        uint32_t end) {
    struct log_entry *entry = &decoder->entry;
    const struct log_step *steps = entry->stretch->steps.items;
    uint32_t at = group->step;
    uint32_t lanes = 0;
    for (uint32_t due = group->lanes & ~group->done; at < end; at++, due = group->lanes) {
        const struct log_step *step = &steps[at];
        if (is_ignored(decoder, step)) {
            at += step->segment_steps ? step->segment_steps - 1 : 0;
            continue;
        }
        lanes = due & step->lanes & entry_lanes_with_bit(entry, step->condition_bit);
        if (entry->is_cut)
            lanes = lanes_at_step(entry, lanes, at);
        if (lanes && !(step->is_for_whole_warp && lanes == UINT32_MAX))
            break;
    }
    if (at != group->step) {
        group->step = at;
        group->done = group->met = 0;
    }
    return at < end ? lanes : 0;
}

static ALWAYS_INLINE enum decoded take_step(struct log_decoder *decoder, struct lane_group *group,
                                            uint32_t lanes, uint32_t *site) {
    struct log_entry *entry = &decoder->entry;
    const struct log_step *step = decoder->step = &entry->stretch->steps.items[group->step];
    struct rt_event *event = &decoder->event;
    uint32_t key = step->key;
    enum decoded outcome = DECODED_NOTHING;
    if (step->kind == RT_STEP_COLLECTIVE) {
        *site = step->site;
        outcome = take_collective(decoder, group, step, lanes);
    } else {
        choose_variant(decoder, step, &lanes, &key, site);
        outcome = step->kind == RT_EVENT_ACCESS
                      ? entry_make_access(entry, step, lanes, group->round, group->rounds, event)
                  : step->kind == RT_STEP_MATRIX
                      ? entry_make_matrix(entry, step, lanes, group->round, event)
                      : entry_make_event(entry, step, lanes, decoder->operands, event);
    }
    event->site = key;
    if (outcome == DECODED_EVENT && event->kind != RT_EVENT_ACCESS &&
        event->kind != RT_EVENT_WRONG_MASK)
        return synchronise(decoder, group) ? DECODED_EVENT : DECODED_NOTHING;
    group->done |= event->shape.lanes;
    if (group->done == group->lanes)
        next_step(group);
    return outcome;
}

static enum decoded take_exit(struct log_decoder *decoder, struct lane_group *group) {
    assert(group->lanes && !(group->lanes & ~decoder->live));
    reset_event(&decoder->event, RT_EVENT_EXIT, group->lanes);
    decoder->live &= ~group->lanes;
    drop(decoder, group);
    return DECODED_EVENT;
}

static enum decoded run(struct log_decoder *decoder, struct lane_group *group, uint32_t *site) {
    if (decoder->loaded != group->entry + 1) {
        const struct entry_words *logged = &decoder->entries.items[group->entry];
        if (group->entry + PREFETCHED_ENTRIES < decoder->entries.count)
            __builtin_prefetch(logged[PREFETCHED_ENTRIES].words);
        *site = NO_SITE;
        if (!logged->words)
            return take_exit(decoder, group);
        if (!entry_load(&decoder->entry, logged->stretch, logged->words,
                        logged->words + logged->count))
            return DECODED_DAMAGE;
        decoder->loaded = group->entry + 1;
    }
    if (!group->rounds)
        group->rounds = rounds_at_once(decoder, group);
    uint32_t lanes = find_step(decoder, group, (uint32_t)decoder->entry.stretch->steps.count);
    if (lanes)
        return take_step(decoder, group, lanes, site);
    end_round(decoder, group);
    return DECODED_NOTHING;
}

static void stop(struct log_decoder *decoder, enum decoded failure) {
    decoder->status = failure == DECODED_DAMAGE ? RT_CORRUPT : RT_SYSTEM;
    decoder->group_count = 0;
    decoder->running = NULL;
}

const struct rt_event *log_decoder_next(struct log_decoder *decoder, uint32_t *site) {
    if (decoder->owes_shared_size) {
        decoder->owes_shared_size = false;
        decoder->event = (struct rt_event){.kind = RT_EVENT_DYNAMIC_SHARED,
                                           .shape.lanes = decoder->live,
                                           .argument = decoder->shared_size};
        *site = NO_SITE;
        return &decoder->event;
    }
    while (decoder->running || (decoder->running = schedule(decoder))) {
        enum decoded outcome = run(decoder, decoder->running, site);
        if (outcome == DECODED_EVENT)
            return &decoder->event;
        if (outcome != DECODED_NOTHING)
            stop(decoder, outcome);
    }
    return NULL;
}

const struct rt_event *log_decoder_next_in_segment(struct log_decoder *decoder, uint32_t *site) {
    for (uint32_t steps; (steps = log_decoder_segment_steps(decoder));) {
        struct lane_group *group = decoder->running;
        uint32_t lanes = find_step(decoder, group, group->step + steps);
        enum decoded outcome = lanes ? take_step(decoder, group, lanes, site) : DECODED_NOTHING;
        if (outcome == DECODED_EVENT)
            return &decoder->event;
        if (outcome != DECODED_NOTHING)
            stop(decoder, outcome);
    }
    return NULL;
}

void log_decoder_skip_segment(struct log_decoder *decoder) {
    assert(log_decoder_segment_steps(decoder));
    decoder->running->step += log_decoder_segment_steps(decoder);
    decoder->running->done = 0;
}
