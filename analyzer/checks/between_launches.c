#include "analyzer/checks/between_launches.h"

#include "analyzer/checks/unordered_work.h"
#include "analyzer/checks/work_spans.h"
#include "analyzer/explain/works.h"
#include "analyzer/model/regions.h"

static const char *const work_names[] = {
    [WORK_COPY] = "copy",
    [WORK_FILL] = "fill",
    [WORK_ALLOCATION] = "allocation",
    [WORK_FREE] = "free",
};

struct judging {
    const struct process *process;
    const struct timeline *timeline;
    const struct kernel *all;
    struct findings findings;
    struct map counted; /* From a finding's number to the last work that counted for it. */
    bool has_doubt_about_calls;
};

static const struct work *work_of(const struct judging *judging, const struct span *span) {
    return work_numbered(judging->timeline, span->time);
}

/* Whether `later` is a prologue, and nothing but its kernel's wait orders it after `earlier`. */
static bool overtakes(const struct judging *judging, const struct span *earlier,
                      const struct span *later) {
    const struct work *prologue = work_of(judging, later);
    return prologue->kind == WORK_PROLOGUE &&
           is_before(judging->timeline, work_of(judging, earlier), prologue + 1);
}

static bool is_read_without(const struct judging *judging, const struct span *span,
                            uint32_t flags) {
    return usage_mode(span->usage) == MODE_READ &&
           !(usage_site(judging->all, span->usage)->flags & flags);
}

/* The next grid starts once this one has triggered, and so has read what it reads before that. */
static bool is_ordered(void *context, const struct span *earlier, const struct span *later) {
    const struct judging *judging = context;
    return is_before(judging->timeline, work_of(judging, earlier), work_of(judging, later)) ||
           (overtakes(judging, earlier, later) &&
            is_read_without(judging, earlier, RT_SITE_AFTER_TRIGGER | RT_SITE_MAYBE_AFTER_TRIGGER));
}

/* A fence before the trigger hands the next grid what was written before it. */
static bool may_have_fences(const struct launch *launch) {
    /* Only the shard that checks its blocks knows whether their order is broken. */
    return launch->has_fences || is_partly_seen(launch) ||
           gaps_hide_order(launch->gaps & ~(uint32_t)GAP_BROKEN_ORDER);
}

static uint32_t doubt_about(const struct judging *judging, const struct span *earlier,
                            const struct span *later) {
    const struct work *first = work_of(judging, earlier);
    if (overtakes(judging, earlier, later) &&
        ((usage_site(judging->all, later->usage)->flags & RT_SITE_MAYBE_BEFORE_WAIT) ||
         is_read_without(judging, earlier, RT_SITE_AFTER_TRIGGER) ||
         (first->launch && may_have_fences(first->launch))))
        return GAP_EARLY_LAUNCH;
    bool is_certain = judging->process->has_all_submissions &&
                      !may_be_ordered(judging->timeline, first, work_of(judging, later));
    return is_certain ? 0 : GAP_UNSEEN_ORDER;
}

static struct launch *launch_to_blame(const struct judging *judging, const struct span *earlier,
                                      const struct span *later) {
    struct launch *launch = work_of(judging, later)->launch;
    return launch ? launch : work_of(judging, earlier)->launch;
}

static struct side side_of(const struct judging *judging, const struct span *span) {
    const struct work *work = work_of(judging, span);
    return (struct side){usage_party(judging->all, span->usage),
                         usage_site(judging->all, span->usage)->frame, .launch = work->launch,
                         .work = work_names[work->kind]};
}

static void note(struct judging *judging, const struct span *earlier, const struct span *later,
                 struct witness witness) {
    struct finding_key key = {
        CLASS_RACE, RT_SPACE_GLOBAL, {witness.sides[0].party, witness.sides[1].party}};
    struct finding *finding = findings_note(&judging->findings, &key);
    uint32_t counted = map_get(&judging->counted, finding_number(&key));
    finding->occurrences += counted && counted != later->time;
    map_put(&judging->counted, finding_number(&key), later->time);
    struct witness *kept = &finding->witnesses[REACH_PROCESS];
    struct racing_works pair = {judging->timeline,
                                {work_of(judging, earlier), work_of(judging, later)},
                                {key.parties[0], key.parties[1]},
                                common_range(range_of_span(earlier), range_of_span(later)),
                                overtakes(judging, earlier, later)};
    if (witness.severity > kept->severity) {
        witness.kind = !key.parties[0].writes ? "WAR" : key.parties[1].writes ? "WAW" : "RAW";
        witness.region =
            region_holding(judging->process, pair.works[0]->memory_events, witness.address);
        witness.explanation = explanation_create(judging->process->recording);
        explain_works(&pair, witness.explanation);
        *kept = witness;
    }
    if (witness.severity == kept->severity)
        try_remedy_on_works(&pair, kept, kept->explanation);
}

static void found(void *context, const struct span *earlier, const struct span *later,
                  uint64_t address) {
    struct judging *judging = context;
    enum severity severity = judge_race(judging->all, earlier->usage, later->usage, REACH_PROCESS,
                                        RT_SCOPE_DEVICE, false);
    /* The device heap orders its users in ways that are not recorded. */
    if (severity == SEVERITY_NONE ||
        ranges_touch(&judging->process->heap, (struct range){address, address + 1}))
        return;
    struct launch *launch = launch_to_blame(judging, earlier, later);
    uint32_t doubt = doubt_about(judging, earlier, later);
    if (!doubt)
        note(judging, earlier, later,
             (struct witness){severity, .launch = launch,
                              .sides = {side_of(judging, earlier), side_of(judging, later)},
                              .address = address});
    else if (launch)
        launch->gaps |= doubt;
    else
        judging->has_doubt_about_calls = true;
}

static void name_thread(struct side *side, const struct watch *watch, uint64_t address) {
    const struct kernel *kernel = side->launch->kernel;
    FOR_EACH (span, watch->spans.list) {
        struct party party = usage_party(kernel, span->usage);
        if (span->start <= address && address < span->end && is_same_party(party, side->party)) {
            *side = (struct side){party, usage_site(kernel, span->usage)->frame, span->owner,
                                  thread_at(span, address), side->launch};
            return;
        }
    }
}

/* Looks at the witnesses' few addresses again, this time thread by thread. */
static void name_threads(struct replay *replay, struct process *process,
                         struct findings *findings) {
    struct watch *watches = watches_create(process);
    struct ranges addresses = {0};
    FOR_EACH (finding, findings->list) {
        const struct witness *witness = &finding->witnesses[REACH_PROCESS];
        ranges_insert(&addresses, (struct range){witness->address, witness->address + 1});
        for (const struct side *side = witness->sides; side < witness->sides + 2; side++)
            if (side->launch)
                watch_of(watches, side->launch)->ranges = &addresses;
    }
    fill_watches(replay, process, watches, true);
    FOR_EACH (finding, findings->list) {
        struct witness *witness = &finding->witnesses[REACH_PROCESS];
        for (struct side *side = witness->sides; side < witness->sides + 2; side++)
            if (side->launch)
                name_thread(side, watch_of(watches, side->launch), witness->address);
    }
    watches_free(watches, process);
    RELEASE(addresses.list);
}

/* Only launches that ran can be listed as unchecked, and the run must not pass for clean. */
static void blame_any_launch(struct process *process) {
    for (size_t i = process->launches.count; i-- > 0;) {
        if (!process->launches.items[i].failed) {
            process->launches.items[i].gaps |= GAP_UNSEEN_COPY_ORDER;
            return;
        }
    }
}

void find_races_between_launches(struct replay *replay, struct process *process,
                                 const struct timeline *timeline, const struct ranges *contested) {
    struct work_spans gathered = gather_work_spans(replay, process, timeline, contested);
    struct judging judging = {process, timeline, &gathered.all};
    find_unordered_work(timeline, &gathered.spans,
                        &(struct overlap_handler){&gathered.all, &judging, found, is_ordered});
    work_spans_release(&gathered);

    name_threads(replay, process, &judging.findings);
    FOR_EACH (finding, judging.findings.list) {
        const struct launch *launch = finding->witnesses[REACH_PROCESS].launch;
        findings_add(launch ? &launch->kernel->findings : &replay->recording->host_findings,
                     finding, true);
    }
    if (judging.has_doubt_about_calls)
        blame_any_launch(process);
    findings_release(&judging.findings);
    map_release(&judging.counted);
}
