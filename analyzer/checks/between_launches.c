#include "analyzer/checks/between_launches.h"

#include "analyzer/explain/explain_pass.h"
#include "analyzer/model/regions.h"

static const char *const work_names[] = {
    [WORK_COPY] = "copy",
    [WORK_FILL] = "fill",
    [WORK_ALLOCATION] = "allocation",
    [WORK_FREE] = "free",
};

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
    struct spans spans;
    struct site_table table;
    struct map kernel_sites, call_sites; /* To 1 + the index of the first site in the table. */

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

static uint32_t site_of_call(struct comparison *comparison, uint32_t frame) {
    if (!map_get(&comparison->call_sites, frame)) {
        uint32_t location = locate(comparison->locations, frame, USE_READ | USE_WRITE);
        site_table_add(&comparison->table, (struct site){frame, location}, 0);
        map_put(&comparison->call_sites, frame, (uint32_t)comparison->table.sites.count);
    }
    return map_get(&comparison->call_sites, frame) - 1;
}

static void add_kernel_spans(struct comparison *comparison, const struct work *work,
                             uint32_t number, const struct spans *exact) {
    const struct site_table *own = comparison->facts[work->launch->index].table;
    FOR_EACH (span, exact->list) {
        bool is_early = work->has_prologue && may_come_before_wait(usage_site(own, span->usage));
        if (is_early == (work->kind == WORK_PROLOGUE))
            PUSH(comparison->spans.list) = (struct span){
                span->start, span->end, work->chain,
                span->usage + usage_of(first_site_of(comparison, own), MODE_READ), number};
    }
}

static void add_call_spans(struct comparison *comparison, const struct work *work, uint32_t number,
                           bool is_target) {
    const struct rt_transfer *transfer = &work->transfer;
    struct range extent = extent_of_side(transfer, is_target);
    if (extent.start >= extent.end || !ranges_overlap(&comparison->concurrency->overlaps, extent))
        return;
    uint32_t usage = usage_of(site_of_call(comparison, (uint32_t)transfer->stack),
                              is_target ? MODE_WRITE : MODE_READ);
    uint64_t pitch = is_target ? transfer->target_pitch : transfer->source_pitch;
    bool has_gaps = pitch > transfer->width;
    uint64_t width = has_gaps ? transfer->width : extent.end - extent.start;
    uint64_t rows = has_gaps ? transfer->height : 1;
    for (uint64_t start = extent.start; rows > 0; rows--, start += pitch)
        PUSH(comparison->spans.list) =
            (struct span){start, start + width, work->chain, usage, number};
}

static void gather_spans(struct comparison *comparison) {
    const struct process *process = comparison->summaries->process;
    const struct concurrency *concurrency = comparison->concurrency;
    bool *wanted = zeroed(process->launches.count, sizeof *wanted);
    for (size_t i = 0; i < process->launches.count; i++)
        wanted[i] = concurrency->launches[i].is_concurrent &&
                    footprint_overlaps_any(&comparison->facts[i].summary->footprint,
                                           &concurrency->overlaps);
    struct spans *exact = gather_exact_accesses(comparison->context, process, comparison->facts,
                                                wanted, &concurrency->overlaps, false);
    FOR_EACH (work, comparison->timeline->works) {
        uint32_t number = number_of_work(comparison->timeline, work);
        if (work->is_concurrent && work->launch) {
            add_kernel_spans(comparison, work, number, &exact[work->launch->index]);
        } else if (work->is_concurrent) {
            add_call_spans(comparison, work, number, false);
            add_call_spans(comparison, work, number, true);
        }
    }
    group_sites(&comparison->table);
    exact_accesses_free(exact, process);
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

static bool is_read_without(const struct comparison *comparison, const struct span *span,
                            uint32_t flags) {
    return usage_mode(span->usage) == MODE_READ &&
           !(usage_site(&comparison->table, span->usage)->flags & flags);
}

/* The next grid starts once this one has triggered, and so has read what it reads before that. */
static bool is_ordered(void *context, const struct span *earlier, const struct span *later) {
    const struct comparison *comparison = context;
    return is_before(comparison->timeline, work_of(comparison, earlier),
                     work_of(comparison, later)) ||
           (starts_early(comparison, earlier, later) &&
            is_read_without(comparison, earlier,
                            RT_SITE_AFTER_TRIGGER | RT_SITE_MAYBE_AFTER_TRIGGER));
}

/* A fence before the trigger releases the earlier writes to the next grid. */
static bool may_have_fences(const struct launch_facts *facts) {
    return facts->summary->has_fences || is_partly_seen(facts->launch, facts->summary) ||
           gaps_hide_order(facts->gaps & ~(uint32_t)GAP_BROKEN_ORDER);
}

static uint32_t doubt_about(const struct comparison *comparison, const struct span *earlier,
                            const struct span *later) {
    const struct work *first = work_of(comparison, earlier);
    if (starts_early(comparison, earlier, later) &&
        ((usage_site(&comparison->table, later->usage)->flags & RT_SITE_MAYBE_BEFORE_WAIT) ||
         is_read_without(comparison, earlier, RT_SITE_AFTER_TRIGGER) ||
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
                         .work = work_names[work->kind]};
}

static void add_race(struct comparison *comparison, const struct span *earlier,
                     const struct span *later, struct witness witness) {
    struct finding_key key = {
        CLASS_RACE, RT_SPACE_GLOBAL, {witness.sides[0].party, witness.sides[1].party}};
    struct finding *finding = findings_note(&comparison->races.findings, &key);
    uint32_t counted = map_get(&comparison->counted, finding_number(&key));
    finding->occurrences += counted && counted != later->time;
    map_put(&comparison->counted, finding_number(&key), later->time);
    struct witness *kept = &finding->witnesses[REACH_PROCESS];
    struct stream_race race = {comparison->timeline,
                               {work_of(comparison, earlier), work_of(comparison, later)},
                               key.parties[0],
                               common_range(range_of_span(earlier), range_of_span(later)),
                               starts_early(comparison, earlier, later)};
    if (witness.severity > kept->severity) {
        witness.kind = !key.parties[0].writes ? "WAR" : key.parties[1].writes ? "WAW" : "RAW";
        witness.region = region_holding(comparison->summaries->process,
                                        race.works[0]->memory_events, witness.address);
        witness.explanation = explanation_create(comparison->context->pool);
        explain_stream_race(&race, witness.explanation);
        *kept = witness;
    }
    if (witness.severity == kept->severity)
        try_stream_remedy(&race, kept);
}

static void found(void *context, const struct span *earlier, const struct span *later,
                  uint64_t address) {
    struct comparison *comparison = context;
    enum severity severity = judge_race(&comparison->table, earlier->usage, later->usage,
                                        REACH_PROCESS, RT_SCOPE_DEVICE, false);
    /* The device heap orders its callers in ways that are not recorded. */
    if (severity == SEVERITY_NONE ||
        ranges_overlap(&comparison->summaries->heap, (struct range){address, address + 1}))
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
        if (span->start <= address && address < span->end && is_same_party(party, side->party)) {
            *side = (struct side){party, usage_site(table, span->usage)->frame, span->owner,
                                  thread_at(span, address), side->launch};
            return;
        }
    }
}

/* Looks at the witnesses' few addresses again, this time thread by thread. */
static void name_threads(struct comparison *comparison) {
    const struct process *process = comparison->summaries->process;
    bool *wanted = zeroed(process->launches.count, sizeof *wanted);
    struct ranges addresses = {0};
    FOR_EACH (finding, comparison->races.findings.list) {
        const struct witness *witness = &finding->witnesses[REACH_PROCESS];
        ranges_insert(&addresses, (struct range){witness->address, witness->address + 1});
        for (const struct side *side = witness->sides; side < witness->sides + 2; side++)
            if (side->launch)
                wanted[side->launch->index] = true;
    }
    struct spans *exact = gather_exact_accesses(comparison->context, process, comparison->facts,
                                                wanted, &addresses, true);
    FOR_EACH (finding, comparison->races.findings.list) {
        struct witness *witness = &finding->witnesses[REACH_PROCESS];
        for (struct side *side = witness->sides; side < witness->sides + 2; side++)
            if (side->launch)
                name_thread(side, comparison->facts[side->launch->index].table,
                            &exact[side->launch->index], witness->address);
    }
    exact_accesses_free(exact, process);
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
        {.gaps = zeroed(summaries->process->launches.count, sizeof(uint32_t))}};
    gather_spans(&comparison);
    find_unordered_work(
        comparison.timeline, &comparison.spans,
        &(struct overlap_handler){&comparison.table, &comparison, found, is_ordered});
    RELEASE(comparison.spans.list);
    site_table_release(&comparison.table);
    map_release(&comparison.kernel_sites);
    map_release(&comparison.call_sites);
    map_release(&comparison.counted);
    name_threads(&comparison);
    return comparison.races;
}

void work_races_release(struct work_races *races) {
    findings_release(&races->findings);
    discard(races->gaps);
}
