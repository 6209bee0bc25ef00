#include "analyzer/checks/between_launches.h"

#include "analyzer/checks/host_races.h"
#include "analyzer/explain/explain_pass.h"
#include "analyzer/model/regions.h"
#include "analyzer/model/static_accesses.h"

enum {
    SURE_TRIGGER_FLAGS = RT_SITE_AFTER_TRIGGER | RT_SITE_BESIDE_TRIGGER,
    TRIGGER_FLAGS = SURE_TRIGGER_FLAGS | RT_SITE_MAYBE_AFTER_TRIGGER | RT_SITE_MAYBE_BESIDE_TRIGGER,
};

static const char *const work_names[] = {
    [WORK_COPY] = "copy",           [WORK_FILL] = "fill",
    [WORK_SIGNAL] = "stream write", [WORK_ALLOCATION] = "allocation",
    [WORK_FREE] = "free",
};

/* What a site of the comparison stands for, unless it is a kernel's and has events. */
struct eventless_site {
    const char *work;
    enum certainty certainty;
};

const char *name_of_work(const struct work *work) {
    return work_names[work->kind];
}

struct comparison {
    struct pass_context *context;
    const struct summaries *summaries;
    const struct concurrency *concurrency;
    const struct timeline *timeline;
    const struct launch_facts *facts;
    struct locations *locations;
    struct work_races races;

    /* What all work does where footprints overlap. A span's owner is a chain, and its time the
     * number of a work. The table has the sites of every kernel and call in the spans. */
    struct exact_accesses exact;
    struct spans *spans; /* That are being made. */
    struct site_table table;
    struct map kernel_sites, other_sites;    /* To 1 + the index of the first site in the table. */
    VECTOR(struct eventless_site) eventless; /* For each site, up to the last such one. */
    VECTOR(const struct work *) allocators;  /* The concurrent kernels that call malloc. */

    struct map counted; /* From a finding's number to the last work that counted for it. */
};

static uint32_t first_site_of(struct comparison *comparison, const struct site_table *own) {
    if (!map_get(&comparison->kernel_sites, (uintptr_t)own)) {
        uint32_t first = (uint32_t)comparison->table.sites.count;
        map_put(&comparison->kernel_sites, (uintptr_t)own, first + 1);
        for (size_t i = 0; i < own->sites.count; i++) {
            uint32_t cas = own->classes.items[i].cas;
            site_table_add(&comparison->table, own->sites.items[i], cas ? cas + first : 0);
        }
    }
    return map_get(&comparison->kernel_sites, (uintptr_t)own) - 1;
}

static uint32_t site_without_events(struct comparison *comparison, struct site site,
                                    struct eventless_site meaning) {
    const uint64_t words[] = {site.frame, site.operation, (uintptr_t)meaning.work,
                              meaning.certainty};
    uint64_t key = digest_of(words, sizeof words).low;
    if (!map_get(&comparison->other_sites, key)) {
        site.location = locate(comparison->locations, site.frame, USE_READ | USE_WRITE);
        while (comparison->eventless.count < comparison->table.sites.count)
            PUSH(comparison->eventless) = (struct eventless_site){0};
        PUSH(comparison->eventless) = meaning;
        site_table_add(&comparison->table, site, 0);
        map_put(&comparison->other_sites, key, (uint32_t)comparison->table.sites.count);
    }
    return map_get(&comparison->other_sites, key) - 1;
}

static struct eventless_site meaning_of(const struct comparison *comparison,
                                        const struct span *span) {
    uint32_t site = usage_site_index(span->usage);
    return site < comparison->eventless.count ? comparison->eventless.items[site]
                                              : (struct eventless_site){0};
}

static void add_box_spans(struct comparison *comparison, const struct work *work,
                          const struct box *box, enum mode mode, struct site site,
                          struct eventless_site meaning) {
    const struct ranges *overlaps = &comparison->concurrency->overlaps;
    if (!box->rows || !ranges_overlap(overlaps, extent_of_box(box)))
        return;
    if (meaning.certainty == ACCESSES_SOME && box->rows > 1)
        meaning.certainty = MAY_ACCESS; /* As far as any one row goes. */
    uint32_t usage = usage_of(site_without_events(comparison, site, meaning), mode);
    for (uint64_t i = 0; i < box->rows; i++) {
        struct range row = row_of_box(box, i);
        if (ranges_overlap(overlaps, row))
            PUSH(comparison->spans->list) = (struct span){
                row.start, row.end, work->chain, usage, number_of_work(comparison->timeline, work)};
    }
}

static void add_static_spans(struct comparison *comparison, const struct work *work) {
    static const enum mode modes[FOOTPRINT_PARTS] = {MODE_READ, MODE_WRITE, MODE_ATOMIC};
    const struct launch *launch = work->launch;
    FOR_EACH (access, launch->kernel->static_accesses) {
        const struct site *own = &launch->kernel->sites.items[access->site];
        struct site site = {own->frame, .flags = own->flags & TRIGGER_FLAGS};
        if (access->part == FOOTPRINT_ATOMICS)
            site = (struct site){site.frame, 0, RT_OP_ATOMIC, .scope = RT_SCOPE_DEVICE};
        struct box box;
        enum certainty certainty = find_static_box(launch, access, &box);
        add_box_spans(comparison, work, &box, modes[access->part], site,
                      (struct eventless_site){access->is_tensor ? "tensor copy" : "constant read",
                                              certainty});
    }
    FOR_EACH (range, comparison->facts[launch->index].summary->freed.list) {
        struct box box = box_of_range(*range);
        add_box_spans(comparison, work, &box, MODE_WRITE, (struct site){launch->frame},
                      (struct eventless_site){"device free"});
    }
}

static void add_kernel_spans(struct comparison *comparison, const struct work *work) {
    uint32_t number = number_of_work(comparison->timeline, work);
    const struct spans *exact = exact_accesses_of(&comparison->exact, work->launch);
    const struct site_table *own = comparison->facts[work->launch->index].table;
    FOR_EACH (span, exact->list) {
        bool is_early = work->has_prologue && may_come_before_wait(usage_site(own, span->usage));
        if (is_early == (work->kind == WORK_PROLOGUE))
            PUSH(comparison->spans->list) = (struct span){
                span->start, span->end, work->chain,
                span->usage + usage_of(first_site_of(comparison, own), MODE_READ), number};
    }
}

static void add_call_spans(struct comparison *comparison, const struct work *work, bool is_target) {
    struct box box = box_of_side(transfer_of(work), is_target);
    struct site site = {(uint32_t)transfer_of(work)->stack};
    if (work->kind == WORK_SIGNAL)
        site = (struct site){site.frame,          0, RT_OP_STORE, RT_SPACE_GLOBAL, RT_SCOPE_SYSTEM,
                             RT_SITE_NOT_VOLATILE};
    if (box.rows)
        add_box_spans(comparison, work, &box, is_target ? MODE_WRITE : MODE_READ, site,
                      (struct eventless_site){work_names[work->kind]});
}

static void add_spans(void *context, const struct work *work, struct spans *spans) {
    struct comparison *comparison = context;
    comparison->spans = spans;
    if (work->launch) {
        add_kernel_spans(comparison, work);
        if (work->kind == WORK_KERNEL)
            add_static_spans(comparison, work);
    } else {
        add_call_spans(comparison, work, false);
        add_call_spans(comparison, work, true);
    }
}

static void gather_accesses(struct comparison *comparison) {
    const struct process *process = comparison->summaries->process;
    const struct concurrency *concurrency = comparison->concurrency;
    bool *wanted = zeroed_long(process->launches.count, sizeof *wanted);
    for (size_t i = 0; i < process->launches.count; i++)
        wanted[i] = concurrency->launches[i].is_concurrent &&
                    footprint_overlaps_any(&comparison->facts[i].summary->footprint,
                                           &concurrency->overlaps);
    comparison->exact = gather_exact_accesses(comparison->context, process, comparison->facts,
                                              wanted, &concurrency->overlaps, false);
    FOR_EACH (work, comparison->timeline->works)
        if (work->is_concurrent && work->kind == WORK_KERNEL &&
            comparison->facts[work->launch->index].summary->heap.list.count)
            PUSH(comparison->allocators) = work;
    discard(wanted);
}

static const struct work *work_of(const struct comparison *comparison, const struct span *span) {
    return work_numbered(comparison->timeline, span->time);
}

/* Whether `later` is a prologue, and nothing but its kernel's wait orders it after `earlier`. */
static bool starts_early(const struct comparison *comparison, const struct span *earlier,
                         const struct span *later) {
    const struct work *prologue = work_of(comparison, later);
    return prologue->kind == WORK_PROLOGUE &&
           is_before(comparison->timeline, work_of(comparison, earlier), prologue + 1);
}

/* Whether a read precedes the start of the later one, unless its site has one of these flags. A
 * block of one warp has no other that could trigger for it. */
static bool is_read_before_trigger(const struct comparison *comparison, const struct span *earlier,
                                   const struct span *later, uint32_t flags) {
    const struct launch *launch = work_of(comparison, earlier)->launch;
    if (launch && launch->layout->warps == 1)
        flags &= RT_SITE_AFTER_TRIGGER | RT_SITE_MAYBE_AFTER_TRIGGER;
    return usage_mode(earlier->usage) == MODE_READ &&
           earlier->time > work_of(comparison, later)->unread_until &&
           !(usage_site(&comparison->table, earlier->usage)->flags & flags);
}

/* The next grid starts once this one has triggered, and so has read what it reads before that. */
static bool is_ordered(void *context, const struct span *earlier, const struct span *later) {
    const struct comparison *comparison = context;
    return is_before(comparison->timeline, work_of(comparison, earlier),
                     work_of(comparison, later)) ||
           (starts_early(comparison, earlier, later) &&
            is_read_before_trigger(comparison, earlier, later, TRIGGER_FLAGS));
}

/* A fence before the trigger releases the earlier writes to the next grid. */
static bool may_have_fences(const struct launch_facts *facts) {
    return facts->summary->has_fences || is_partly_seen(facts->launch, facts->summary) ||
           gaps_hide_order(facts->gaps & ~(uint32_t)GAP_BROKEN_ORDER);
}

/* An access to some bytes of a span is sure to meet only what covers it all. */
static bool is_sure_to_meet(const struct comparison *comparison, const struct span *span,
                            const struct span *other) {
    enum certainty certainty = meaning_of(comparison, span).certainty;
    return certainty == ACCESSES_ALL ||
           (certainty == ACCESSES_SOME && meaning_of(comparison, other).certainty == ACCESSES_ALL &&
            contains(range_of_span(other), range_of_span(span)));
}

static uint32_t doubt_about(const struct comparison *comparison, const struct span *earlier,
                            const struct span *later) {
    const struct work *first = work_of(comparison, earlier);
    if (!is_sure_to_meet(comparison, earlier, later) ||
        !is_sure_to_meet(comparison, later, earlier))
        return GAP_UNSURE_EXTENT;
    if (starts_early(comparison, earlier, later) &&
        (earlier->time <= work_of(comparison, later)->doubtful_until ||
         (usage_site(&comparison->table, later->usage)->flags & RT_SITE_MAYBE_BEFORE_WAIT) ||
         is_read_before_trigger(comparison, earlier, later, SURE_TRIGGER_FLAGS) ||
         (first->launch && may_have_fences(&comparison->facts[first->launch->index]))))
        return GAP_EARLY_LAUNCH;
    bool is_certain = comparison->summaries->process->has_all_submissions &&
                      !may_be_ordered(comparison->concurrency, first, work_of(comparison, later));
    return is_certain ? 0 : GAP_UNSEEN_ORDER;
}

static const struct launch *reported_launch(const struct comparison *comparison,
                                            const struct span *earlier, const struct span *later) {
    const struct launch *launch = work_of(comparison, later)->launch;
    return launch ? launch : work_of(comparison, earlier)->launch;
}

static struct side side_of(const struct comparison *comparison, const struct span *span) {
    const struct work *work = work_of(comparison, span);
    return (struct side){usage_party(&comparison->table, span->usage),
                         usage_site(&comparison->table, span->usage)->frame, .launch = work->launch,
                         .work = meaning_of(comparison, span).work};
}

static void add_race(struct comparison *comparison, const struct span *earlier,
                     const struct span *later, struct witness witness) {
    struct finding_key key = {CLASS_RACE,
                              RT_SPACE_GLOBAL,
                              {party_at_line(comparison->locations, &witness.sides[0]),
                               party_at_line(comparison->locations, &witness.sides[1])}};
    struct finding *finding = findings_note(&comparison->races.findings, &key);
    uint32_t counted = map_get(&comparison->counted, finding_number(&key));
    finding->occurrences += counted && counted != later->time;
    map_put(&comparison->counted, finding_number(&key), later->time);
    struct witness *kept = &finding->witnesses[REACH_PROCESS];
    struct stream_race race = {comparison->timeline,
                               {work_of(comparison, earlier), work_of(comparison, later)},
                               common_range(range_of_span(earlier), range_of_span(later)),
                               starts_early(comparison, earlier, later)};
    for (size_t i = 0; i < 2; i++)
        findings_note_section(&comparison->races.findings, &key, section_of_work(race.works[i]),
                              witness.severity);
    if (witness.severity > kept->severity) {
        witness.kind = !key.parties[0].writes ? "WAR" : key.parties[1].writes ? "WAW" : "RAW";
        witness.region = region_holding(comparison->summaries->process,
                                        race.works[0]->memory_events, witness.address);
        witness.explanation = explanation_create(comparison->context->pool);
        explain_stream_race(&race, witness.explanation);
        witness.explanation->process = comparison->summaries->process;
        explain_reuse(&race, comparison->locations, &witness);
        *kept = witness;
    }
    if (witness.severity == kept->severity)
        try_stream_remedy(
            &race, kept,
            !is_same_party(key.parties[0], party_at_line(comparison->locations, &kept->sides[0])));
}

/* The device heap may have handed the bytes from one side to the other, and its own
 * synchronisation is not recorded. */
static bool may_be_reallocated(const struct comparison *comparison, const struct work *a,
                               const struct work *b, uint64_t address) {
    const struct timeline *timeline = comparison->timeline;
    FOR_EACH (each, comparison->allocators) {
        const struct work *work = *each;
        bool is_apart = work->launch != a->launch && work->launch != b->launch &&
                        ((is_before(timeline, work, a) && is_before(timeline, work, b)) ||
                         (is_before(timeline, a, work) && is_before(timeline, b, work)));
        if (!is_apart && ranges_overlap(&comparison->facts[work->launch->index].summary->heap,
                                        (struct range){address, address + 1}))
            return true;
    }
    return false;
}

static void found(void *context, const struct span *earlier, const struct span *later,
                  uint64_t address) {
    struct comparison *comparison = context;
    enum severity severity = judge_race(&comparison->table, earlier->usage, later->usage,
                                        REACH_PROCESS, RT_SCOPE_DEVICE, false);
    if (severity == SEVERITY_NONE || may_be_reallocated(comparison, work_of(comparison, earlier),
                                                        work_of(comparison, later), address))
        return;
    const struct launch *launch = reported_launch(comparison, earlier, later);
    uint32_t doubt = doubt_about(comparison, earlier, later);
    if (!doubt)
        add_race(
            comparison, earlier, later,
            (struct witness){severity, .launch = launch,
                             .sides = {side_of(comparison, earlier), side_of(comparison, later)},
                             .address = address});
    else if (launch)
        comparison->races.gaps[launch->index] |= doubt;
    else
        comparison->races.has_doubt_about_calls = true;
}

static void name_thread(struct side *side, const struct site_table *table,
                        const struct spans *exact, uint64_t address) {
    FOR_EACH (span, exact->list) {
        struct party party = usage_party(table, span->usage);
        if (!side->work && span->start <= address && address < span->end &&
            is_same_party(party, side->party)) {
            *side = (struct side){party, usage_site(table, span->usage)->frame, span->owner,
                                  thread_at(span, address), side->launch};
            return;
        }
    }
}

/* Looks at the witnesses' few addresses again, this time thread by thread. */
static void name_threads(struct comparison *comparison) {
    const struct process *process = comparison->summaries->process;
    bool *wanted = zeroed_long(process->launches.count, sizeof *wanted);
    struct ranges addresses = {0};
    FOR_EACH (finding, comparison->races.findings.list) {
        const struct witness *witness = &finding->witnesses[REACH_PROCESS];
        ranges_insert(&addresses, (struct range){witness->address, witness->address + 1});
        for (const struct side *side = witness->sides; side < witness->sides + 2; side++)
            if (side->launch)
                wanted[side->launch->index] = true;
    }
    struct exact_accesses exact = gather_exact_accesses(
        comparison->context, process, comparison->facts, wanted, &addresses, true);
    FOR_EACH (finding, comparison->races.findings.list) {
        struct witness *witness = &finding->witnesses[REACH_PROCESS];
        for (struct side *side = witness->sides; side < witness->sides + 2; side++)
            if (side->launch)
                name_thread(side, comparison->facts[side->launch->index].table,
                            exact_accesses_of(&exact, side->launch), witness->address);
    }
    exact_accesses_release(&exact);
    RELEASE(addresses.list);
    discard(wanted);
}

struct work_races find_races_between_launches(struct pass_context *context,
                                              const struct summaries *summaries,
                                              const struct concurrency *concurrency,
                                              const struct launch_facts *facts,
                                              struct locations *locations) {
    struct comparison comparison = {
        context,
        summaries,
        concurrency,
        concurrency->timeline,
        facts,
        locations,
        {.gaps = zeroed_long(summaries->process->launches.count, sizeof(uint32_t))}};
    gather_accesses(&comparison);
    struct work_spans spans = {comparison.timeline, add_spans, &comparison};
    preview_work_spans(&spans);
    group_sites(&comparison.table);
    find_unordered_work(
        &spans, &(struct overlap_handler){&comparison.table, &comparison, found, is_ordered});
    exact_accesses_release(&comparison.exact);
    site_table_release(&comparison.table);
    map_release(&comparison.kernel_sites);
    map_release(&comparison.other_sites);
    RELEASE(comparison.eventless);
    RELEASE(comparison.allocators);
    map_release(&comparison.counted);
    find_host_races(context, summaries->process, concurrency, facts, locations,
                    &comparison.races.findings);
    name_threads(&comparison);
    return comparison.races;
}

void work_races_release(struct work_races *races) {
    findings_release(&races->findings);
    discard(races->gaps);
}
