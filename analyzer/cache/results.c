#include "analyzer/cache/results.h"

#include "analyzer/accesses/rules.h"

void carry_ranges(struct note *note, struct ranges *ranges) {
    FOR_EACH_CARRIED (note, range, ranges->list)
        carry_bytes(note, range, sizeof *range);
}

void carry_spans(struct note *note, const struct kernel *kernel, struct spans *spans) {
    FOR_EACH_CARRIED (note, span, spans->list) {
        carry_bytes(note, span, sizeof *span);
        span->usage = (uint32_t)carry_below(note, span->usage,
                                            usage_of((uint32_t)kernel->sites.count, MODE_READ));
    }
}

/* Any launch may be the one that shows which load feeds a compare-and-swap. */
static void carry_feeds(struct note *note, struct kernel *kernel) {
    if (!kernel->has_compare_and_swap)
        return;
    struct site *sites = kernel->sites.items;
    for (size_t load = 0;; load++) {
        while (load < kernel->sites.count && !sites[load].feeds)
            load++;
        bool has_more = load < kernel->sites.count;
        if (!carry_more(note, has_more))
            return;
        uint64_t swap =
            carry_below(note, has_more ? sites[load].feeds : 0, kernel->sites.count + 1);
        load = carry_below(note, load, kernel->sites.count);
        sites[load].feeds = sites[load].feeds ? sites[load].feeds : (uint32_t)swap;
    }
}

void carry_survey(struct note *note, void *subject) {
    struct launch *launch = subject;
    launch->gaps = (uint32_t)carry(note, launch->gaps);
    launch->blocks_seen = (uint32_t)carry(note, launch->blocks_seen);
    launch->warp_events = carry(note, launch->warp_events);
    launch->sync = (enum sync)carry_below(note, launch->sync, SYNC_SCRIPTED + 1);
    launch->has_fences = carry(note, launch->has_fences);
    launch->has_cluster_barriers = carry(note, launch->has_cluster_barriers);
    launch->is_near_damage |= carry(note, launch->is_near_damage);
    launch->repeats_blocks = carry(note, launch->repeats_blocks);
    carry_bytes(note, &launch->shared, sizeof launch->shared);
    carry_bytes(note, &launch->events, sizeof launch->events);
    for (size_t part = 0; part < FOOTPRINT_PARTS; part++)
        carry_ranges(note, &launch->footprint.parts[part]);
    carry_ranges(note, &launch->polled);
    carry_ranges(note, &launch->published);
    carry_ranges(note, &launch->heap);
    carry_feeds(note, launch->kernel);
    const struct launch *owner = launch->owner_of_looks;
    launch->owner_of_looks =
        find_launch(launch->process, carry(note, owner ? owner->record.id : 0));
    FOR_EACH_CARRIED (note, look, launch->looks)
        carry_bytes(note, look, sizeof *look);
}

uint32_t carry_frame(struct note *note, const struct process *process, uint32_t frame) {
    uint32_t own =
        (uint32_t)carry_below(note, frame_in_process(process, frame), process->frame_count + 1);
    return own ? process->first_frame + own - 1 : 0;
}

static void carry_party(struct note *note, const struct kernel *kernel, struct party *party) {
    size_t site = party->location ? 0 : kernel->sites.count;
    while (site < kernel->sites.count && kernel->sites.items[site].location != party->location)
        site++;
    site = carry_below(note, site, kernel->sites.count + 1);
    party->location = site < kernel->sites.count ? kernel->sites.items[site].location : 0;
    party->writes = carry(note, party->writes);
}

static void carry_side(struct note *note, const struct launch *launch, struct side *side) {
    carry_party(note, launch->kernel, &side->party);
    side->frame = carry_frame(note, launch->process, side->frame);
    side->block = (uint32_t)carry(note, side->block);
    side->thread = (uint32_t)carry(note, side->thread);
    side->launch = carry(note, side->launch != NULL) ? launch : NULL;
}

static void carry_name(struct note *note, struct recording *recording, const char **name) {
    char *read = carry_text(note, *name);
    if (read)
        *name = PUSH(recording->chunks) = read;
}

static void carry_witness(struct note *note, const struct launch *launch, struct witness *witness) {
    witness->severity = (enum severity)carry_below(note, witness->severity, SEVERITY_ERROR + 1);
    if (!witness->severity)
        return;
    witness->launch = launch;
    carry_name(note, launch->process->recording, &witness->kind);
    carry_name(note, launch->process->recording, &witness->cause);
    carry_side(note, launch, &witness->sides[0]);
    carry_side(note, launch, &witness->sides[1]);
    witness->address = carry(note, witness->address);
    witness->heap_start = carry(note, witness->heap_start);
    witness->heap_size = carry(note, witness->heap_size);
    witness->heap_frame = carry_frame(note, launch->process, witness->heap_frame);
}

static void carry_finding(struct note *note, const struct launch *launch, struct finding *finding) {
    struct finding_key *key = &finding->key;
    key->class_id = (uint8_t)carry_below(note, key->class_id, CLASS_BOUNDS + 1);
    key->space = (uint8_t)carry_below(note, key->space, RT_SPACE_GENERIC);
    carry_party(note, launch->kernel, &key->parties[0]);
    carry_party(note, launch->kernel, &key->parties[1]);
    finding->occurrences = carry(note, finding->occurrences);
    for (size_t reach = 0; reach < REACH_COUNT; reach++)
        carry_witness(note, launch, &finding->witnesses[reach]);
}

void carry_findings(struct note *note, const struct launch *launch, struct findings *findings) {
    for (size_t i = 0; carry_more(note, i < findings->list.count); i++) {
        struct finding finding =
            is_being_read(note) ? (struct finding){0} : findings->list.items[i];
        carry_finding(note, launch, &finding);
        if (is_being_read(note) && best_witness(&finding)->severity)
            findings_add(findings, &finding, true);
    }
}
