#include "analyzer/checks/work_spans.h"

#include "analyzer/accesses/rules.h"
#include "analyzer/model/footprints.h"
#include "analyzer/order/prologues.h"

struct gatherer {
    struct work_spans result;
    const struct ranges *contested;
    struct locations *locations;
    struct map kernel_sites, call_sites; /* To 1 + the index of the first site in `all`. */
};

static uint32_t first_site_of(struct gatherer *gatherer, const struct kernel *kernel) {
    struct kernel *all = &gatherer->result.all;
    if (!map_get(&gatherer->kernel_sites, (uintptr_t)kernel)) {
        uint32_t first = (uint32_t)all->sites.count;
        map_put(&gatherer->kernel_sites, (uintptr_t)kernel, first + 1);
        FOR_EACH (site, kernel->sites) {
            struct site *copy = &PUSH(all->sites);
            *copy = *site;
            copy->feeds += site->feeds ? first : 0;
        }
    }
    return map_get(&gatherer->kernel_sites, (uintptr_t)kernel) - 1;
}

static uint32_t site_of_call(struct gatherer *gatherer, uint32_t frame) {
    if (!map_get(&gatherer->call_sites, frame)) {
        PUSH(gatherer->result.all.sites) =
            (struct site){frame, locate(gatherer->locations, frame, USE_READ | USE_WRITE)};
        map_put(&gatherer->call_sites, frame, (uint32_t)gatherer->result.all.sites.count);
    }
    return map_get(&gatherer->call_sites, frame) - 1;
}

static void add_kernel_spans(struct gatherer *gatherer, const struct work *work, uint32_t number,
                             const struct watch *watch) {
    const struct kernel *kernel = work->launch->kernel;
    FOR_EACH (span, watch->spans.list) {
        bool is_early = work->has_prologue && may_come_before_wait(usage_site(kernel, span->usage));
        if (is_early == (work->kind == WORK_PROLOGUE))
            PUSH(gatherer->result.spans.list) = (struct span){
                span->start, span->end, work->chain,
                span->usage + usage_of(first_site_of(gatherer, kernel), MODE_READ), number};
    }
}

static void add_call_spans(struct gatherer *gatherer, const struct work *work, uint32_t number,
                           bool is_target) {
    const struct rt_transfer *transfer = &work->transfer;
    struct range extent = extent_of_side(transfer, is_target);
    if (extent.start >= extent.end || !ranges_touch(gatherer->contested, extent))
        return;
    uint32_t usage = usage_of(site_of_call(gatherer, (uint32_t)transfer->stack),
                              is_target ? MODE_WRITE : MODE_READ);
    uint64_t pitch = is_target ? transfer->target_pitch : transfer->source_pitch;
    bool has_gaps = pitch > transfer->width;
    uint64_t width = has_gaps ? transfer->width : extent.end - extent.start;
    uint64_t rows = has_gaps ? transfer->height : 1;
    for (uint64_t start = extent.start; rows > 0; rows--, start += pitch)
        PUSH(gatherer->result.spans.list) =
            (struct span){start, start + width, work->chain, usage, number};
}

struct work_spans gather_work_spans(struct replay *replay, struct process *process,
                                    const struct timeline *timeline,
                                    const struct ranges *contested) {
    struct watch *watches = watches_create(process);
    FOR_EACH (work, timeline->works)
        if (work->is_concurrent && work->launch &&
            footprint_touches(&work->launch->footprint, contested))
            watch_of(watches, work->launch)->ranges = contested;
    fill_watches(replay, process, watches, false);

    struct gatherer gatherer = {.contested = contested, .locations = &replay->recording->locations};
    FOR_EACH (work, timeline->works) {
        uint32_t number = number_of_work(timeline, work);
        if (work->is_concurrent && work->launch) {
            add_kernel_spans(&gatherer, work, number, watch_of(watches, work->launch));
        } else if (work->is_concurrent) {
            add_call_spans(&gatherer, work, number, false);
            add_call_spans(&gatherer, work, number, true);
        }
    }
    group_sites(&gatherer.result.all);
    watches_free(watches, process);
    map_release(&gatherer.kernel_sites);
    map_release(&gatherer.call_sites);
    return gatherer.result;
}

void work_spans_release(struct work_spans *gathered) {
    RELEASE(gathered->spans.list);
    RELEASE(gathered->all.sites);
}
