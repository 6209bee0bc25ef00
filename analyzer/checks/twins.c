#include "analyzer/checks/twins.h"

#include "support/message.h"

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
        launch->kernel->id,
        launch->kernel->feeds.low,
        launch->threads,
        launch->gaps,
        launch->record.block_step,
        launch->record.only_space,
        launch->shared.start,
        launch->shared.end,
        /* The caller decides on the severity. */
        launch->unwritten.list.count ? frame_in_process(launch->process, launch->frame) : 0,
    };
    add_words(digester, facts, COUNT_OF(facts));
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
        launch->situation = digest_of_launch(&digester, launch);
        size_t first = first_with_digest(&firsts, launch->situation, i);
        if (first == i)
            continue;
        launch->first_twin = &process->launches.items[first];
        launch->first_twin->later_twins++;
    }
    digest_table_release(&firsts);
}

void credit_findings(const struct launch *launch, struct findings *findings, uint64_t launches) {
    FOR_EACH (finding, findings->list) {
        finding->occurrences *= launches;
        if (is_space_recorded(launch, finding->key.space))
            findings_add(&launch->kernel->findings, finding, true);
    }
    findings_release(findings);
}

void inform_twins(struct process *process) {
    FOR_EACH (launch, process->launches) {
        const struct launch *first = launch->first_twin;
        if (!first)
            continue;
        launch->gaps = first->gaps;
        ranges_copy(&launch->suspects, &first->suspects);
    }
}
