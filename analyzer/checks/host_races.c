#include "analyzer/checks/host_races.h"

#include "analyzer/checks/between_launches.h"
#include "analyzer/explain/explain_pass.h"
#include "analyzer/model/regions.h"
#include "analyzer/model/static_accesses.h"

enum {
    LARGEST_FLAG_BYTES = 8,
};

/* What one site of a work does in memory that the host can reach. */
struct use {
    struct party party;
    uint32_t frame;
    bool is_flag;
    struct ranges bytes;
};

/* A work that is outstanding during some of the host's accesses, which have these indexes. */
struct pending {
    const struct work *work;
    size_t first, end;
    VECTOR(struct use) uses;
    struct ranges flags; /* That it sets. */
    size_t waits_until;  /* It may start or go on only after the accesses before this index. */
};

struct search {
    struct pass_context *context;
    const struct process *process;
    const struct concurrency *concurrency;
    const struct timeline *timeline;
    const struct launch_facts *facts;
    struct locations *locations;
    struct findings *findings;
    struct ranges host_memory, managed, accessed;
    struct map polls;   /* The set of stacks whose reads are polls. */
    struct map counted; /* From a finding's number to the last work that counted for it. */
    VECTOR(struct pending) works;
    VECTOR(struct pending *) outstanding;
    struct ranges
        closed; /* Where all of the host's accesses were seen, for the work that begins. */
    bool is_managed_closed;
    struct chain_clock learned; /* What the host follows by flags. */
};

static struct range bytes_of(const struct host_access *access) {
    return (struct range){access->record.address, access->record.address + access->record.size};
}

static uint32_t number_of(const struct search *search, const struct pending *pending) {
    return number_of_work(search->timeline, pending->work);
}

static const struct summary *summary_of_work(const struct search *search, const struct work *work) {
    return search->facts[work->launch->index].summary;
}

static bool may_set_flag(const struct summary *summary, const struct site *site) {
    return site->operation != RT_OP_LOAD && site->space != RT_SPACE_SHARED &&
           (site->scope == RT_SCOPE_SYSTEM || (site->flags & RT_SITE_EXCHANGE) ||
            summary->has_fences || (summary->gaps & RT_UNRECORDED_FENCE));
}

static bool has_flag_site(const struct search *search, const struct work *work) {
    FOR_EACH (site, work->launch->kernel->sites)
        if (may_set_flag(summary_of_work(search, work), site))
            return true;
    return false;
}

static bool needs_exact_accesses(const struct search *search, const struct work *work) {
    const struct footprint *footprint = &summary_of_work(search, work)->footprint;
    return footprint_overlaps_any(footprint, &search->accessed) ||
           (footprint_overlaps_any(footprint, &search->host_memory) && has_flag_site(search, work));
}

static void add_use(struct pending *pending, struct use kind, struct range bytes) {
    struct use *use = pending->uses.items;
    while (use && use < pending->uses.items + pending->uses.count &&
           !(is_same_party(use->party, kind.party) && use->is_flag == kind.is_flag))
        use++;
    if (!use || use == pending->uses.items + pending->uses.count) {
        PUSH(pending->uses) = kind;
        use = &pending->uses.items[pending->uses.count - 1];
    }
    ranges_insert(&use->bytes, bytes);
    if (kind.is_flag && kind.party.writes)
        ranges_insert(&pending->flags, bytes);
}

static void add_kernel_uses(const struct search *search, struct pending *pending,
                            const struct spans *exact) {
    const struct launch_facts *facts = &search->facts[pending->work->launch->index];
    FOR_EACH (span, exact->list) {
        const struct site *site = usage_site(facts->table, span->usage);
        bool is_single = is_atomic(site) || span->end - span->start <= LARGEST_FLAG_BYTES;
        bool is_flag = (site->scope == RT_SCOPE_SYSTEM && !(site->flags & RT_SITE_DATA)) ||
                       (is_single && may_set_flag(facts->summary, site));
        add_use(pending, (struct use){usage_party(facts->table, span->usage), site->frame, is_flag},
                range_of_span(span));
    }
}

static void add_box_uses(const struct search *search, struct pending *pending,
                         const struct box *box, struct use use) {
    const struct ranges *wanted = use.is_flag ? &search->host_memory : &search->accessed;
    if (!box->rows || !ranges_overlap(wanted, extent_of_box(box)))
        return;
    use.party.location = locate(search->locations, use.frame, USE_READ | USE_WRITE);
    for (uint64_t i = 0; i < box->rows; i++)
        if (ranges_overlap(wanted, row_of_box(box, i)))
            add_use(pending, use, row_of_box(box, i));
}

static void add_tensor_uses(const struct search *search, struct pending *pending) {
    const struct launch *launch = pending->work->launch;
    FOR_EACH (access, launch->kernel->static_accesses) {
        struct box box;
        if (find_static_box(launch, access, &box) == ACCESSES_ALL)
            add_box_uses(search, pending, &box,
                         (struct use){{.writes = access->part != FOOTPRINT_READS},
                                      launch->kernel->sites.items[access->site].frame});
    }
}

static void add_call_uses(const struct search *search, struct pending *pending, bool is_target) {
    const struct work *work = pending->work;
    struct box box = box_of_side(transfer_of(work), is_target);
    add_box_uses(search, pending, &box,
                 (struct use){{.writes = is_target},
                              (uint32_t)transfer_of(work)->stack,
                              work->kind == WORK_SIGNAL});
}

static void gather_works(struct search *search) {
    const struct timeline *timeline = search->timeline;
    bool *wanted = zeroed_long(search->process->launches.count, sizeof *wanted);
    FOR_EACH (work, timeline->works) {
        struct range accesses = host_accesses_during(timeline, work);
        struct pending pending = {work, accesses.start, accesses.end};
        if (pending.first >= pending.end || work->kind == WORK_PROLOGUE)
            continue;
        PUSH_LONG(search->works) = pending;
        if (work->launch)
            wanted[work->launch->index] = needs_exact_accesses(search, work);
    }
    struct exact_accesses exact = gather_exact_accesses(
        search->context, search->process, search->facts, wanted, &search->host_memory, false);
    FOR_EACH (pending, search->works) {
        if (pending->work->launch) {
            add_kernel_uses(search, pending, exact_accesses_of(&exact, pending->work->launch));
            add_tensor_uses(search, pending);
        } else {
            add_call_uses(search, pending, false);
            add_call_uses(search, pending, true);
        }
    }
    exact_accesses_release(&exact);
    discard(wanted);
}

/* A launch's records of closed memory come just before its own. */
static void gather_closed(struct search *search, const struct pending *pending) {
    const struct host_access *accesses = search->timeline->host_accesses.items;
    for (size_t i = pending->first;
         i-- > 0 &&
         accesses[i].submitted + 1 + pending->work->has_prologue >= number_of(search, pending);) {
        if (!(accesses[i].record.flags & RT_HOST_CLOSED) ||
            accesses[i].record.launch != pending->work->launch->id)
            continue;
        search->is_managed_closed |= !accesses[i].record.size;
        if (accesses[i].record.size)
            ranges_insert(&search->closed, bytes_of(&accesses[i]));
    }
}

static bool holds_range(const struct ranges *ranges, struct range range) {
    size_t index = ranges_find(ranges, range.start);
    return index < ranges->list.count && contains(ranges->list.items[index], range);
}

static bool is_closed(const struct search *search, const struct ranges *bytes) {
    FOR_EACH (range, bytes->list)
        if (!holds_range(&search->closed, *range) &&
            !(search->is_managed_closed && holds_range(&search->managed, *range)))
            return false;
    return true;
}

static size_t end_of_waiting(const struct search *search, const struct pending *pending) {
    const struct work *work = pending->work;
    if (!work->launch || work->is_hidden)
        return work->waits_unseen ? pending->end : 0;
    const struct ranges *polled = &summary_of_work(search, work)->polled;
    if (!ranges_overlap_any(&search->host_memory, polled))
        return may_wait(search->concurrency, work) ? pending->end : 0;
    if (!is_closed(search, polled))
        return pending->end;
    for (size_t i = pending->end; i-- > pending->first;) {
        const struct host_access *access = &search->timeline->host_accesses.items[i];
        if ((access->record.flags & (RT_HOST_WRITE | RT_HOST_OPENED)) &&
            ranges_overlap(polled, bytes_of(access)))
            return i + 1;
    }
    return 0;
}

static bool is_learned(const struct search *search, const struct pending *pending) {
    return chain_clock_covers(&search->learned, search->timeline, number_of(search, pending));
}

static void learn(struct search *search, const struct pending *pending) {
    if (!is_learned(search, pending))
        chain_clock_join_work(&search->learned, search->timeline, number_of(search, pending));
}

static void begin_work(struct search *search, struct pending *pending) {
    const struct work *work = pending->work;
    search->closed.list.count = 0;
    search->is_managed_closed = false;
    if (work->launch)
        gather_closed(search, pending);
    pending->waits_until = end_of_waiting(search, pending);
    bool signals_unseen =
        work->launch ? work->is_hidden && has_flag_site(search, work) : work->waits_unseen;
    if (signals_unseen || !is_closed(search, &pending->flags))
        learn(search, pending);
    if (pending->uses.count || pending->waits_until)
        PUSH(search->outstanding) = pending;
}

/* A kernel that the host has waited for may itself have waited for another. */
static void learn_through(struct search *search, const struct pending *awaited) {
    const struct ranges *polled = &summary_of_work(search, awaited->work)->polled;
    FOR_EACH (pending, search->outstanding)
        if ((*pending)->work->launch &&
            footprint_overlaps_any(&summary_of_work(search, (*pending)->work)->footprint, polled))
            learn(search, *pending);
}

static bool is_held_back(const struct search *search, const struct pending *pending, size_t index) {
    FOR_EACH (waiter, search->outstanding)
        if ((*waiter)->waits_until > index &&
            is_before(search->timeline, (*waiter)->work, pending->work))
            return true;
    return false;
}

static struct explanation *explain(const struct search *search, const struct work *work,
                                   const struct host_access *access, struct range bytes) {
    struct explanation *explanation = explanation_create(search->context->pool);
    *explanation = (struct explanation){REMEDY_HOST_WAIT, OUTCOME_REMOVED, .conflict_count = 1,
                                        .conflicts = {bytes}};
    explanation->process = search->process;
    explanation->works[0] = racing_work_of(search->timeline, work);
    explanation->works[1].number = access->submitted + 1;
    if (work->launch)
        add_to_timeline(explanation,
                        (struct timeline_event){TIMELINE_LAUNCH, .frame = work->launch->frame});
    add_to_timeline(explanation, (struct timeline_event){TIMELINE_CONFLICT, 0});
    add_to_timeline(explanation, (struct timeline_event){TIMELINE_CONFLICT, 1});
    return explanation;
}

static void add_race(struct search *search, const struct pending *pending, const struct use *use,
                     const struct host_access *access) {
    const struct work *work = pending->work;
    uint32_t frame = (uint32_t)access->record.stack;
    bool writes = access->record.flags & RT_HOST_WRITE;
    struct party host = {locate(search->locations, frame, USE_READ | USE_WRITE), writes};
    struct side gpu = {use->party, use->frame, .launch = work->launch, .work = name_of_work(work)};
    struct finding_key key = {
        CLASS_RACE, RT_SPACE_GLOBAL, {party_at_line(search->locations, &gpu), host}};
    struct finding *finding = findings_note(search->findings, &key);
    uint32_t counted = map_get(&search->counted, finding_number(&key));
    finding->occurrences += counted && counted < number_of(search, pending);
    if (counted < number_of(search, pending))
        map_put(&search->counted, finding_number(&key), number_of(search, pending));
    findings_note_section(search->findings, &key, section_of_work(work), SEVERITY_ERROR);
    findings_note_section(search->findings, &key, access->record.section, SEVERITY_ERROR);
    if (finding->witnesses[REACH_PROCESS].severity)
        return;
    struct range bytes = common_range(
        use->bytes.list.items[ranges_find(&use->bytes, access->record.address)], bytes_of(access));
    const char *noun = access->record.flags & RT_HOST_COMPARED ? "host write before the wait"
                       : writes                                ? "host write"
                                                               : "host read";
    finding->witnesses[REACH_PROCESS] = (struct witness){
        SEVERITY_ERROR,
        !use->party.writes ? "WAR"
        : writes           ? "WAW"
                           : "RAW",
        .launch = work->launch,
        .sides = {gpu, {host, frame, .work = noun}},
        .address = bytes.start,
        .region = region_holding(search->process, work->memory_events, bytes.start),
        .explanation = explain(search, work, access, bytes),
    };
}

/* A write to a flag may be an exchange, which reads it too. */
static void follow_flags(struct search *search, const struct host_access *access) {
    bool is_poll = map_get(&search->polls, access->record.stack);
    FOR_EACH (pending, search->outstanding)
        FOR_EACH (use, (*pending)->uses)
            if (use->party.writes && (use->is_flag || is_poll) &&
                ranges_overlap(&use->bytes, bytes_of(access)))
                learn(search, *pending);
}

static void check_access(struct search *search, size_t index) {
    const struct host_access *access = &search->timeline->host_accesses.items[index];
    bool writes = access->record.flags & RT_HOST_WRITE;
    size_t earliest = access->record.flags & RT_HOST_COMPARED ? 0 : index;
    FOR_EACH (pending, search->outstanding)
        FOR_EACH (use, (*pending)->uses)
            if (!use->is_flag && (writes || use->party.writes) &&
                ranges_overlap(&use->bytes, bytes_of(access)) && !is_learned(search, *pending) &&
                !is_held_back(search, *pending, earliest))
                add_race(search, *pending, use, access);
}

static void check_accesses(struct search *search) {
    struct pending *next = search->works.items;
    for (size_t i = 0; i < search->timeline->host_accesses.count; i++) {
        const struct host_access *access = &search->timeline->host_accesses.items[i];
        if (access->record.flags & (RT_HOST_CLOSED | RT_HOST_UNSEEN))
            continue;
        for (; next && next < search->works.items + search->works.count && next->first <= i; next++)
            begin_work(search, next);
        FOR_EACH (pending, search->outstanding)
            if ((*pending)->end <= i && (*pending)->waits_until && (*pending)->work->launch)
                learn_through(search, *pending);
        size_t kept = 0;
        FOR_EACH (pending, search->outstanding)
            if ((*pending)->end > i && ((*pending)->waits_until || !is_learned(search, *pending)))
                search->outstanding.items[kept++] = *pending;
        search->outstanding.count = kept;
        follow_flags(search, access);
        if (is_host_access(&access->record))
            check_access(search, i);
    }
}

static void survey(struct search *search) {
    FOR_EACH (region, search->process->memory_events) {
        if (region->memory == RT_MEMORY_HOST || region->memory == RT_MEMORY_MANAGED)
            ranges_insert(&search->host_memory, range_of_region(region));
        if (region->memory == RT_MEMORY_MANAGED)
            ranges_insert(&search->managed, range_of_region(region));
    }
    FOR_EACH (access, search->timeline->host_accesses) {
        if (is_host_access(&access->record))
            ranges_add(&search->accessed, bytes_of(access));
        if (access->record.flags & RT_HOST_POLL)
            map_put(&search->polls, access->record.stack, 1);
        if (access->record.flags & RT_HOST_UNSEEN)
            add_problem(search->context->problems,
                        format_text("%s: the host's accesses to pinned or managed memory could not "
                                    "be watched. That takes an x86-64, racetape's library in "
                                    "LD_PRELOAD, and for managed memory protection keys",
                                    search->process->part->name));
    }
    ranges_normalize(&search->accessed);
}

void find_host_races(struct pass_context *context, const struct process *process,
                     const struct concurrency *concurrency, const struct launch_facts *facts,
                     struct locations *locations, struct findings *findings) {
    struct search search = {context, process,   concurrency, concurrency->timeline,
                            facts,   locations, findings};
    if (search.timeline->host_accesses.count)
        survey(&search);
    if (search.accessed.list.count) {
        gather_works(&search);
        check_accesses(&search);
    }
    FOR_EACH (pending, search.works) {
        FOR_EACH (use, pending->uses)
            RELEASE(use->bytes.list);
        RELEASE(pending->uses);
        RELEASE(pending->flags.list);
    }
    RELEASE(search.works);
    RELEASE(search.closed.list);
    RELEASE(search.outstanding);
    RELEASE(search.learned.of);
    RELEASE(search.host_memory.list);
    RELEASE(search.managed.list);
    RELEASE(search.accessed.list);
    map_release(&search.polls);
    map_release(&search.counted);
}
