#include "analyzer/decode/weaver.h"

void weaver_reset(struct weaver *weaver, const struct kernel *kernel, uint32_t lanes,
                  struct offset_pool *pool) {
    weaver->kernel = kernel;
    weaver->entries.count = 0;
    weaver->live = lanes;
    weaver->is_damaged = weaver->tells_shared_size = false;
    weaver->met = weaver->waited = weaver->triggered = weaver->loaded = 0;
    weaver->last_ticket = 0;
    weaver->ignored = 0;
    weaver->strands[0] = (struct strand){lanes};
    weaver->strand_count = 1;
    weaver->running = NULL;
    weaver->entry.pool = pool;
}

void weaver_feed(struct weaver *weaver, const struct rt_packet *packet) {
    const uint64_t *end = packet->words + packet->word_count;
    const uint64_t *at = packet->words + RT_LOG_HEADER_WORDS;
    weaver->tells_shared_size = packet->block == 0 && packet->warp == 0;
    weaver->shared_size = (uint32_t)rt_unpack(at[-1], RT_LOG_DYNAMIC_SHARED);
    uint32_t lanes = (uint32_t)rt_unpack(at[-1], RT_LOG_LANES);
    for (const uint64_t *next = NULL; at < end && !weaver->is_damaged; at = next) {
        next = skip_entry(at, end);
        weaver->is_damaged = !next;
        if (next)
            PUSH(weaver->entries) =
                (struct logged_entry){at, next, (uint32_t)rt_unpack(*at, RT_ENTRY_LANES)};
    }
    if (packet->last && !weaver->is_damaged)
        PUSH(weaver->entries) = (struct logged_entry){.lanes = lanes};
}

/* Moves some of its lanes to a new strand at the same place. */
static struct strand *split(struct weaver *weaver, struct strand *strand, uint32_t lanes) {
    if (lanes == strand->lanes)
        return strand;
    struct strand *part = &weaver->strands[weaver->strand_count++];
    *part = *strand;
    part->lanes = lanes;
    strand->lanes &= ~lanes;
    return part;
}

static void drop(struct weaver *weaver, struct strand *strand) {
    *strand = weaver->strands[--weaver->strand_count];
    weaver->running = NULL;
}

static void leave_entry(struct strand *strand) {
    *strand = (struct strand){strand->lanes, strand->entry + 1};
}

/* Lanes whose logs end without an exit are dropped, and stay among the live ones. */
static void seek(struct weaver *weaver, struct strand *strand) {
    while (strand->entry < weaver->entries.count &&
           !(weaver->entries.items[strand->entry].lanes & strand->lanes))
        strand->entry++;
    if (strand->entry == weaver->entries.count) {
        drop(weaver, strand);
        return;
    }
    uint32_t absent = strand->lanes & ~weaver->entries.items[strand->entry].lanes;
    if (absent)
        leave_entry(split(weaver, strand, absent));
    strand->state = STRAND_RUNS;
}

static int compare_strands(const struct strand *a, const struct strand *b) {
    int order = COMPARE(a->entry, b->entry);
    order = order ? order : COMPARE(a->round, b->round);
    return order ? order : COMPARE(a->step, b->step);
}

static bool can_join(const struct strand *a, const struct strand *b) {
    return a->state == STRAND_RUNS && b->state == STRAND_RUNS && compare_strands(a, b) == 0 &&
           a->rounds == b->rounds;
}

static void sort_and_join(struct weaver *weaver) {
    struct strand *strands = weaver->strands;
    unsigned kept = 0;
    for (unsigned i = 0; i < weaver->strand_count; i++) {
        struct strand moving = strands[i];
        unsigned at = kept;
        while (at && compare_strands(&strands[at - 1], &moving) > 0)
            at--;
        if (at && can_join(&strands[at - 1], &moving)) {
            strands[at - 1].lanes |= moving.lanes;
            strands[at - 1].done |= moving.done;
            continue;
        }
        for (unsigned j = kept++; j > at; j--)
            strands[j] = strands[j - 1];
        strands[at] = moving;
    }
    weaver->strand_count = kept;
}

static uint32_t lanes_waiting(const struct weaver *weaver, enum strand_state state,
                              uint64_t awaited) {
    uint32_t lanes = 0;
    for (unsigned i = 0; i < weaver->strand_count; i++)
        if (weaver->strands[i].state == state && weaver->strands[i].awaited == awaited)
            lanes |= weaver->strands[i].lanes;
    return lanes;
}

static void end_meetings(struct weaver *weaver) {
    uint32_t released = 0;
    for (unsigned i = 0; i < weaver->strand_count; i++) {
        const struct strand *strand = &weaver->strands[i];
        if ((strand->state == STRAND_AT_BARRIER || strand->state == STRAND_AT_SYNCWARP) &&
            !(strand->awaited & weaver->live &
              ~lanes_waiting(weaver, strand->state, strand->awaited)))
            released |= 1U << i;
    }
    FOR_EACH_BIT (i, released)
        weaver->strands[i].state = STRAND_RUNS;
}

/* Lanes that opened an entry together wait for each other there, unless nothing else can run. A
 * __syncwarp that cannot be matched is left to the replay to judge. */
static struct strand *choose(struct weaver *weaver) {
    struct strand *lowest_ticket = NULL;
    struct strand *stalled = NULL;
    uint32_t behind = 0;
    for (struct strand *strand = weaver->strands; strand < weaver->strands + weaver->strand_count;
         behind |= strand++->lanes) {
        if (strand->state == STRAND_RUNS &&
            (strand->round || strand->step ||
             !(weaver->entries.items[strand->entry].lanes & behind)))
            return strand;
        if (strand->state == STRAND_AT_TICKET &&
            (!lowest_ticket || strand->awaited < lowest_ticket->awaited))
            lowest_ticket = strand;
        else if (strand->state == STRAND_RUNS ? !stalled || stalled->state != STRAND_RUNS
                                              : strand->state == STRAND_AT_SYNCWARP && !stalled)
            stalled = strand;
    }
    if (lowest_ticket)
        lowest_ticket->state = STRAND_HAS_TURN;
    else if (stalled && (stalled->state == STRAND_RUNS || behind == weaver->live))
        stalled->state = STRAND_RUNS;
    else
        return NULL;
    return lowest_ticket ? lowest_ticket : stalled;
}

static struct strand *schedule(struct weaver *weaver) {
    for (unsigned i = 0; i < weaver->strand_count;) {
        if (weaver->strands[i].state == STRAND_SEEKS)
            seek(weaver, &weaver->strands[i]);
        else
            i++;
    }
    if (weaver->strand_count == 1 && weaver->strands[0].state == STRAND_RUNS)
        return weaver->strands;
    end_meetings(weaver);
    sort_and_join(weaver);
    return choose(weaver);
}

static void end_round(struct weaver *weaver, struct strand *strand) {
    uint32_t fewest = 0;
    strand->round += strand->rounds;
    strand->step = strand->rounds = 0;
    uint32_t staying = weaver->entry.stretch->repeats
                           ? lanes_beyond(&weaver->entry, strand->lanes, strand->round, &fewest)
                           : 0;
    if (staying != strand->lanes)
        leave_entry(split(weaver, strand, strand->lanes & ~staying));
    weaver->running = NULL;
}

static uint32_t rounds_at_once(const struct weaver *weaver, const struct strand *strand) {
    uint32_t fewest = 0;
    const struct entry *entry = &weaver->entry;
    return entry->stretch->repeats && entry->has_runs &&
                   lanes_beyond(entry, strand->lanes, strand->round, &fewest)
               ? fewest - strand->round
               : 1;
}

/* Narrows `lanes` to one variant of the step's site. */
static inline void name_site(struct weaver *weaver, const struct stretch_step *step,
                             uint32_t *lanes, uint32_t *key, uint32_t *site) {
    *key = step->key;
    *site = step->site;
    if (!(weaver->met | weaver->waited | weaver->triggered))
        return;
    *lanes =
        like_first(like_first(like_first(*lanes, weaver->met), weaver->waited), weaver->triggered);
    *key += (*lanes & weaver->waited ? RT_VARIANT_WAITED
             : *lanes & weaver->met  ? RT_VARIANT_MET_OTHERS
                                     : 0U) +
            (*lanes & weaver->triggered ? RT_VARIANT_TRIGGERED : 0U);
    *site = map_get(&weaver->kernel->site_index, *key) - 1;
}

static void pass_lanes(struct weaver *weaver, struct strand *strand, const struct rt_event *event) {
    strand->done |= event->shape.lanes;
    if (weaver->kernel->stretches.waits_for_grid &&
        (event->kind == RT_EVENT_BARRIER || event->kind == RT_EVENT_SYNCWARP ||
         rt_has_ticket(event->kind)))
        weaver->met |= event->shape.lanes;
}

static void hold(struct weaver *weaver, struct strand *strand, enum strand_state state,
                 uint64_t awaited) {
    strand = split(weaver, strand, weaver->event.shape.lanes);
    strand->state = state;
    strand->awaited = awaited;
    weaver->running = NULL;
    if (state != STRAND_AT_TICKET) {
        strand->step++;
        strand->done = 0;
    }
}

/* False if the event is none, or must wait. A spin may have left a read's ticket out of order. */
static bool admit(struct weaver *weaver, struct strand *strand) {
    struct rt_event *event = &weaver->event;
    uint32_t lanes = event->shape.lanes;
    bool is_alone = lanes == weaver->live;
    if (rt_has_ticket(event->kind)) {
        if (!is_alone && strand->state != STRAND_HAS_TURN) {
            hold(weaver, strand, STRAND_AT_TICKET, event->operands[0]);
            return false;
        }
        strand->state = STRAND_RUNS;
        if (event->operands[0] > weaver->last_ticket)
            weaver->last_ticket = event->operands[0];
        event->operands[0] = weaver->operands[0] = weaver->last_ticket;
    }
    pass_lanes(weaver, strand, event);
    if (!is_alone && (event->kind == RT_EVENT_BARRIER || event->kind == RT_EVENT_ARRIVE))
        hold(weaver, strand, STRAND_AT_BARRIER, UINT32_MAX);
    else if (!is_alone && event->kind == RT_EVENT_SYNCWARP)
        hold(weaver, strand, STRAND_AT_SYNCWARP, event->operands[0]);
    weaver->waited |= (int)event->kind == RT_STEP_GRID_WAIT ? lanes : 0;
    weaver->triggered |= (int)event->kind == RT_STEP_GRID_TRIGGER ? lanes : 0;
    return (int)event->kind != RT_STEP_GRID_WAIT && (int)event->kind != RT_STEP_GRID_TRIGGER;
}

static inline __attribute__((always_inline)) enum step_outcome
take_step(struct weaver *weaver, struct strand *strand, uint32_t *site) {
    struct entry *entry = &weaver->entry;
    const struct stretch_step *step = &entry->stretch->steps.items[strand->step];
    if (step->traits & weaver->ignored) {
        strand->step += step->passage_steps ? step->passage_steps : 1;
        strand->done = 0;
        return OUTCOME_NOTHING;
    }
    uint32_t lanes =
        strand->lanes & ~strand->done & step->lanes & lanes_with_bit(entry, step->condition_bit);
    if (!lanes) {
        strand->step++;
        strand->done = 0;
        return OUTCOME_NOTHING;
    }
    struct rt_event *event = &weaver->event;
    uint32_t key = 0;
    name_site(weaver, step, &lanes, &key, site);
    enum step_outcome outcome =
        step->kind == RT_EVENT_ACCESS
            ? make_access(entry, step, lanes, strand->round, strand->rounds, event)
            : make_event(entry, step, lanes, weaver->operands, event);
    event->site = key;
    if (outcome == OUTCOME_EVENT && step->kind != RT_EVENT_ACCESS)
        return admit(weaver, strand) ? OUTCOME_EVENT : OUTCOME_NOTHING;
    strand->done |= event->shape.lanes;
    if (strand->done == strand->lanes) {
        strand->step++;
        strand->done = 0;
    }
    return outcome;
}

static enum step_outcome take_exit(struct weaver *weaver, struct strand *strand) {
    begin_event(&weaver->event, RT_EVENT_EXIT, strand->lanes);
    weaver->live &= ~strand->lanes;
    drop(weaver, strand);
    return OUTCOME_EVENT;
}

static enum step_outcome run(struct weaver *weaver, struct strand *strand, uint32_t *site) {
    const struct logged_entry *logged = &weaver->entries.items[strand->entry];
    *site = UINT32_MAX;
    if (weaver->loaded != strand->entry + 1) {
        if (!logged->words)
            return take_exit(weaver, strand);
        if (!load_entry(&weaver->entry, &weaver->kernel->stretches, logged->words, logged->end))
            return OUTCOME_DAMAGE;
        weaver->loaded = strand->entry + 1;
    }
    if (!strand->rounds)
        strand->rounds = rounds_at_once(weaver, strand);
    if (strand->step < weaver->entry.stretch->steps.count)
        return take_step(weaver, strand, site);
    end_round(weaver, strand);
    return OUTCOME_NOTHING;
}

static void give_up(struct weaver *weaver) {
    weaver->is_damaged = true;
    weaver->strand_count = 0;
    weaver->running = NULL;
}

const struct rt_event *weaver_next(struct weaver *weaver, uint32_t *site) {
    if (weaver->tells_shared_size) {
        weaver->tells_shared_size = false;
        weaver->event = (struct rt_event){.kind = RT_EVENT_DYNAMIC_SHARED,
                                          .shape.lanes = weaver->live,
                                          .argument = weaver->shared_size};
        *site = UINT32_MAX;
        return &weaver->event;
    }
    while (weaver->running || (weaver->running = schedule(weaver))) {
        enum step_outcome outcome = run(weaver, weaver->running, site);
        if (outcome == OUTCOME_EVENT)
            return &weaver->event;
        if (outcome == OUTCOME_DAMAGE)
            give_up(weaver);
    }
    return NULL;
}

const struct rt_event *weaver_next_in_passage(struct weaver *weaver, uint32_t *site) {
    while (weaver_passage_steps(weaver)) {
        enum step_outcome outcome = take_step(weaver, weaver->running, site);
        if (outcome == OUTCOME_EVENT)
            return &weaver->event;
        if (outcome == OUTCOME_DAMAGE)
            give_up(weaver);
    }
    return NULL;
}

void weaver_skip_passage(struct weaver *weaver) {
    weaver->running->step += weaver_passage_steps(weaver);
    weaver->running->done = 0;
}
