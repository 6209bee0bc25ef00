#include "recorder/repeats/changes.h"

#include "support/vector.h"

#include <pthread.h>
#include <string.h>

struct allocation {
    uint64_t start, end;
    uint64_t changed_at;
};

/* Sorted and disjoint. */
struct allocations {
    VECTOR(struct allocation) list;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards all. */
static struct allocations allocations;
static struct allocations
    variables; /* Apart, since one may lie in an allocation of the driver's. */
static uint64_t now, all_changed_at, variables_changed_at;

static uint64_t later(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static size_t first_ending_after(const struct allocations *all, uint64_t address) {
    size_t low = 0;
    SKIP_WHILE(low, all->list.count, all->list.items[low].end <= address);
    return low;
}

static struct allocation *first_within(const struct allocations *all, uint64_t start,
                                       uint64_t end) {
    size_t at = first_ending_after(all, start);
    return at < all->list.count && all->list.items[at].start < end ? &all->list.items[at] : NULL;
}

static void remove_within(struct allocations *all, uint64_t start, uint64_t end) {
    for (struct allocation *old; (old = first_within(all, start, end));)
        memmove(old, old + 1, (size_t)(all->list.items + --all->list.count - old) * sizeof *old);
}

static void insert(struct allocations *all, struct allocation added) {
    remove_within(all, added.start, added.end);
    size_t at = first_ending_after(all, added.start);
    if (added.start >= added.end)
        return;
    if (!TRY_RESERVE(all->list, all->list.count + 1)) {
        all_changed_at = CHANGES_UNSEEN;
        return;
    }
    memmove(all->list.items + at + 1, all->list.items + at,
            (all->list.count++ - at) * sizeof added);
    all->list.items[at] = added;
}

/* False if no known memory lies there. */
static bool change(uint64_t start, uint64_t end) {
    bool is_known = first_within(&variables, start, end);
    now++;
    variables_changed_at = is_known ? now : variables_changed_at;
    for (struct allocation *each; start < end && (each = first_within(&allocations, start, end));
         start = each->end) {
        each->changed_at = later(each->changed_at, now);
        is_known = true;
    }
    return is_known;
}

/* Mapped memory may have other mappings, and be one buffer with its neighbours. */
static void add_allocation(const struct rt_allocation *record) {
    bool is_seen = record->memory == RT_MEMORY_DEVICE && (record->flags & RT_ALLOCATION_BLANK) &&
                   !record->physical;
    insert(&allocations, (struct allocation){record->address, record->address + record->size,
                                             is_seen ? ++now : CHANGES_UNSEEN});
}

static uint64_t end_of_target(const struct rt_transfer *transfer) {
    return transfer->target + (later(transfer->depth, 1) - 1) * transfer->target_slice_pitch +
           (later(transfer->height, 1) - 1) * transfer->target_pitch + transfer->width;
}

static void take_unseen(const struct rt_unseen *unseen) {
    struct allocation *exported = first_within(&allocations, unseen->address, unseen->address + 1);
    if (unseen->kind == RT_UNSEEN_WRITES)
        all_changed_at = later(all_changed_at, ++now);
    else if (unseen->kind == RT_UNSEEN_WRITER)
        *(exported ? &exported->changed_at : &all_changed_at) = CHANGES_UNSEEN;
}

void changes_take_record(const struct rt_record *record) {
    enum rt_record_kind kind = record->kind;
    if (kind != RT_RECORD_ALLOCATION && kind != RT_RECORD_FREE && kind != RT_RECORD_TRANSFER &&
        kind != RT_RECORD_UNSEEN)
        return;
    pthread_mutex_lock(&lock);
    if (kind == RT_RECORD_ALLOCATION)
        add_allocation(&record->allocation);
    else if (kind == RT_RECORD_FREE)
        remove_within(&allocations, record->free.address, record->free.address + 1);
    else if (kind == RT_RECORD_UNSEEN)
        take_unseen(&record->unseen);
    else if (record->transfer.target)
        change(record->transfer.target, end_of_target(&record->transfer));
    pthread_mutex_unlock(&lock);
}

void changes_add_variable(uint64_t address, uint64_t size) {
    pthread_mutex_lock(&lock);
    insert(&variables, (struct allocation){address, address + size});
    pthread_mutex_unlock(&lock);
}

/* A pointer into no memory is an offset, or lies before the memory that it reaches. */
void note_change_at(uint64_t pointer) {
    pthread_mutex_lock(&lock);
    if (!change(pointer, pointer + 1))
        all_changed_at = later(all_changed_at, now);
    pthread_mutex_unlock(&lock);
}

void note_change_of_variables(void) {
    pthread_mutex_lock(&lock);
    variables_changed_at = ++now;
    pthread_mutex_unlock(&lock);
}

void note_change_of_all(void) {
    changes_take_record(&(struct rt_record){RT_RECORD_UNSEEN, .unseen = {RT_UNSEEN_WRITES}});
}

static bool lies_in_no_memory(uint64_t pointer) {
    return !first_within(&allocations, pointer, pointer + 1) &&
           !first_within(&variables, pointer, pointer + 1);
}

bool would_change(uint64_t written, uint64_t pointer) {
    pthread_mutex_lock(&lock);
    bool changes =
        lies_in_no_memory(written) || first_within(&allocations, written, written + 1) ==
                                          first_within(&allocations, pointer, pointer + 1);
    pthread_mutex_unlock(&lock);
    return changes;
}

bool would_change_variables(uint64_t written) {
    pthread_mutex_lock(&lock);
    bool changes = lies_in_no_memory(written) || first_within(&variables, written, written + 1);
    pthread_mutex_unlock(&lock);
    return changes;
}

uint64_t time_of_last_change(void) {
    pthread_mutex_lock(&lock);
    uint64_t time = now;
    pthread_mutex_unlock(&lock);
    return time;
}

uint64_t time_of_change_at(uint64_t pointer) {
    pthread_mutex_lock(&lock);
    const struct allocation *allocation = first_within(&allocations, pointer, pointer + 1);
    uint64_t time = allocation ? later(allocation->changed_at, all_changed_at) : CHANGES_UNSEEN;
    pthread_mutex_unlock(&lock);
    return time;
}

uint64_t time_of_change_of_variables(void) {
    pthread_mutex_lock(&lock);
    uint64_t time = later(variables_changed_at, all_changed_at);
    pthread_mutex_unlock(&lock);
    return time;
}
