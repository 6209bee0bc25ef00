#include "analyzer/checks/twins.h"

static void add_words(struct digester *digester, const uint64_t *words, size_t count) {
    memcpy(digester_extend(digester, count), words, count * sizeof *words);
}

static void add_ranges(struct digester *digester, const struct ranges *ranges) {
    *digester_extend(digester, 1) = ranges->list.count;
    FOR_EACH (range, ranges->list)
        add_words(digester, (const uint64_t[]){range->start, range->end}, 2);
}

/* All that the second pass reads of a launch, or from which that follows. */
static struct digest digest_of_launch(struct digester *digester, const struct launch *launch) {
    const uint64_t facts[] = {
        launch->events.low,
        launch->events.high,
        (uintptr_t)launch->kernel,
        launch->threads,
        launch->gaps,
        launch->shared.start,
        launch->shared.end,
        launch->unwritten.list.count ? launch->frame : 0, /* The caller decides on the severity. */
    };
    add_words(digester, facts, sizeof facts / sizeof *facts);
    add_words(digester, launch->record.grid, 3);
    add_words(digester, launch->record.cluster, 3);
    add_ranges(digester, &launch->unwritten);
    add_ranges(digester, &launch->unallocated);
    return digester_end(digester);
}

void find_twins(struct process *process) {
    struct digester digester = {0};
    struct digest_table firsts = {0};
    for (size_t i = 0; i < process->launches.count; i++) {
        struct launch *launch = &process->launches.items[i];
        struct digest digest = digest_of_launch(&digester, launch);
        size_t place = digest_table_get(&firsts, digest);
        if (place) {
            launch->first_twin = &process->launches.items[place - 1];
            launch->first_twin->later_twins++;
        } else {
            digest_table_put(&firsts, digest, i + 1);
        }
    }
    digest_table_release(&firsts);
}

void credit_findings(const struct launch *launch, const struct findings *findings) {
    FOR_EACH (finding, findings->list) {
        struct finding of_all = *finding;
        of_all.occurrences *= (uint64_t)launch->later_twins + 1;
        findings_add(&launch->kernel->findings, &of_all, true);
    }
}

void inform_twins(struct process *process) {
    FOR_EACH (launch, process->launches) {
        const struct launch *first = launch->first_twin;
        if (!first)
            continue;
        launch->gaps = first->gaps;
        launch->blocks_checked = first->blocks_checked;
        FOR_EACH (range, first->suspects.list)
            PUSH(launch->suspects.list) = *range;
    }
}
