#include "recorder/host/watch.h"

#include "format/host_waits.h"
#include "recorder/host/uses.h"
#include "recorder/output/output.h"
#include "support/map.h"
#include "support/system.h"
#include "support/vector.h"

#include <stdatomic.h>

/* A stack's first submissions are watched even when the allowance is used up, within this debt. */
enum {
    FREE_SUBMISSIONS = 4,
};
#define LARGEST_DEBT_SECONDS 0.3

/* What later ones leave of the allowance, for the steps of a new stack. */
#define RESERVED_SECONDS 0.11

struct planned_use {
    struct extent bytes;
    bool writes;
};

/* Of the work that this thread is submitting, until its stream is known. A graph's comes last. */
static _Thread_local VECTOR(struct planned_use) planned;
static _Thread_local uint64_t planned_stack;

static pthread_mutex_t lock =
    PTHREAD_MUTEX_INITIALIZER;   /* Guards these, and uses.h with all it includes. */
static VECTOR(uintptr_t) mapped; /* Where the allocations of all kernels begin. */
static struct map submissions;   /* Counts by stack. */
static atomic_bool has_pinned_memory, is_stopped;

static void plan_use(struct extent bytes, bool writes) {
    const struct allocation *allocation = allocation_at(bytes.start);
    if (allocation && allocation->memory != RT_MEMORY_DEVICE &&
        !TRY_PUSH(planned, (struct planned_use){bytes, writes}))
        report_out_of_memory();
}

static void plan_allocation(uintptr_t address) {
    const struct allocation *allocation = allocation_at(address);
    if (allocation && allocation->memory == RT_MEMORY_HOST)
        plan_use(allocation->bytes, true);
}

static void plan_side(const struct rt_transfer *transfer, bool is_target) {
    uint64_t start = is_target ? transfer->target : transfer->source;
    uint64_t pitch = is_target ? transfer->target_pitch : transfer->source_pitch;
    uint64_t slice = is_target ? transfer->target_slice_pitch : transfer->source_slice_pitch;
    uint64_t last_row =
        (transfer->depth ? transfer->depth - 1 : 0) * slice + (transfer->height - 1) * pitch;
    plan_use((struct extent){start, start + last_row + transfer->width}, is_target);
}

static bool is_affordable(void) {
    uint32_t count = map_get(&submissions, planned_stack);
    if (count < FREE_SUBMISSIONS)
        map_try_put(&submissions, planned_stack, count + 1);
    return spend_allowance(0) >
           (count < FREE_SUBMISSIONS ? -LARGEST_DEBT_SECONDS : RESERVED_SECONDS);
}

/* So the analyzer can tell a flag that the host has not touched from one that was not watched. */
static void write_closed(const struct allocation *allocation, uint64_t launch) {
    struct extent bytes = is_managed(allocation) ? (struct extent){0} : allocation->watched;
    struct rt_host_access closed = {bytes.start, bytes.end - bytes.start, RT_HOST_CLOSED,
                                    .launch = launch};
    if (!is_empty(allocation->watched) && !has_held_pages())
        output_record(&(struct rt_record){RT_RECORD_HOST_ACCESS, .host_access = closed});
}

static void submit(struct rt_sync place, uint64_t launch) {
    static bool has_told;
    if (!planned.count)
        return;
    double start = seconds_now();
    struct ticket ticket = take_ticket(place);
    bool closes = can_see_accesses() && is_affordable();
    if (closes)
        expect_accesses();
    FOR_EACH (use, planned) {
        const struct allocation *allocation = allocation_at(use->bytes.start);
        uses_add(ticket, use->bytes, use->writes, closes);
        if (allocation && closes && launch)
            write_closed(allocation, launch);
        if (allocation && allocation->is_unseen && !has_told) {
            has_told = true;
            write_host_access(use->bytes, RT_HOST_UNSEEN);
        }
    }
    RELEASE(planned);
    if (closes)
        spend_allowance(seconds_now() - start);
}

static void follow_wait(const struct rt_record *record) {
    if (!follow_order(record))
        return;
    double start = seconds_now();
    if (uses_end_awaited())
        spend_allowance(seconds_now() - start);
}

static unsigned memory_at(uintptr_t address) {
    const struct allocation *allocation = allocation_at(address);
    return allocation ? allocation->memory : PAGEABLE_MEMORY;
}

static void follow_transfer(const struct rt_transfer *transfer) {
    struct rt_sync place = {transfer->context, transfer->stream};
    if (host_wait_of_transfer(transfer, memory_at(transfer->source), memory_at(transfer->target))) {
        follow_wait(&(struct rt_record){RT_RECORD_SYNC, .sync = place});
        return;
    }
    if (!(transfer->flags & RT_TRANSFER_READS_IN_CALL))
        plan_side(transfer, false);
    plan_side(transfer, true);
    planned_stack = transfer->stack;
    if (!transfer->graph.launch)
        submit(place, 0);
}

static void follow_launch(const struct rt_launch *launch) {
    if (launch->omission || (launch->flags & RT_LAUNCH_CONDITIONAL_RUN))
        return;
    FOR_EACH (address, mapped)
        plan_allocation(*address);
    const struct allocation *managed = any_managed_allocation();
    if (managed)
        plan_use(managed->bytes, true);
    planned_stack = launch->stack;
    if (!launch->graph.launch)
        submit((struct rt_sync){launch->context, launch->stream}, launch->id);
}

static void forget(const struct allocation *allocation) {
    FOR_EACH (address, mapped)
        if (*address == allocation->bytes.start)
            *address = mapped.items[--mapped.count];
    if (allocation->memory != RT_MEMORY_DEVICE)
        uses_end_within(allocation->bytes);
    allocations_remove(allocation);
}

static void follow_free(const struct rt_free *freed) {
    if (!freed->stream && !(freed->flags & RT_FREE_WITHOUT_WAIT))
        follow_wait(&(struct rt_record){RT_RECORD_SYNC});
    const struct allocation *allocation = allocation_at(freed->address);
    if (allocation)
        forget(allocation);
}

static void follow(const struct rt_record *record) {
    switch (record->kind) {
    case RT_RECORD_ALLOCATION:
        has_pinned_memory = has_pinned_memory || record->allocation.memory == RT_MEMORY_HOST;
        allocations_add(&record->allocation);
        break;
    case RT_RECORD_FREE:
        follow_free(&record->free);
        break;
    case RT_RECORD_TRANSFER:
        follow_transfer(&record->transfer);
        break;
    case RT_RECORD_LAUNCH:
        follow_launch(&record->launch);
        break;
    case RT_RECORD_GRAPH_LAUNCH:
        submit((struct rt_sync){record->graph_launch.context, record->graph_launch.stream}, 0);
        break;
    default:
        follow_wait(record);
    }
}

void watch_record(const struct rt_record *record) {
    if (is_stopped)
        return;
    pthread_mutex_lock(&lock);
    follow(record);
    pthread_mutex_unlock(&lock);
}

void watch_start(void) {
    pages_start();
}

void watch_stop(void) {
    is_stopped = true;
    pages_open_all();
}

void watch_context_ending(uint64_t context) {
    pthread_mutex_lock(&lock);
    for (const struct allocation *allocation; (allocation = last_allocation_of(context));)
        forget(allocation);
    pthread_mutex_unlock(&lock);
}

bool watch_needs_arguments(void) {
    return has_pinned_memory;
}

void watch_kernel_arguments(const void *arguments, size_t size) {
    pthread_mutex_lock(&lock);
    for (size_t at = 0; at + sizeof(uintptr_t) <= size; at += sizeof(uintptr_t)) {
        uintptr_t word = 0;
        memcpy(&word, (const char *)arguments + at, sizeof word);
        plan_allocation(word);
    }
    pthread_mutex_unlock(&lock);
}

/* Registered memory may be given back to malloc without a call that tells us. */
void watch_in_all_kernels(const void *address) {
    pthread_mutex_lock(&lock);
    const struct allocation *allocation = allocation_at((uintptr_t)address);
    bool is_new = allocation && allocation->memory == RT_MEMORY_HOST && !allocation->is_registered;
    FOR_EACH (known, mapped)
        is_new = is_new && *known != allocation->bytes.start;
    if (is_new && !TRY_PUSH(mapped, allocation->bytes.start))
        report_out_of_memory();
    pthread_mutex_unlock(&lock);
}
