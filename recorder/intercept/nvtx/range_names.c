#include "recorder/intercept/nvtx/range_names.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_OPEN = 256, /* Each call looks at all, and a program may never close its ranges. */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the rest. */
static struct open_range {
    const void *stack;
    uint64_t number;
    pthread_t thread;
    const char *domain;
    char *name;
} ranges[MOST_OPEN];
static atomic_size_t count; /* May be read without the lock. */

static void lock_ranges(void) {
    pthread_mutex_lock(&lock);
}

static void unlock_ranges(void) {
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void prepare_for_forks(void) {
    pthread_atfork(lock_ranges, unlock_ranges, unlock_ranges);
}

void add_range_name(const void *stack, uint64_t number, const char *domain, const char *name) {
    char *copy = name ? strdup(name) : NULL;
    lock_ranges();
    if (copy && count < MOST_OPEN)
        ranges[count++] = (struct open_range){stack, number, pthread_self(), domain, copy};
    else
        free(copy);
    unlock_ranges();
}

void remove_range_name(const void *stack, uint64_t number) {
    lock_ranges();
    size_t kept = 0;
    for (const struct open_range *range = ranges; range < ranges + count; range++) {
        if (range->stack == stack && (stack ? range->number >= number : range->number == number))
            free(range->name);
        else
            ranges[kept++] = *range;
    }
    count = kept;
    unlock_ranges();
}

static pthread_t oldest_pusher(void) {
    for (const struct open_range *range = ranges; range < ranges + count; range++)
        if (range->stack)
            return range->thread;
    return pthread_self();
}

void racetape_visit_ranges(bool works_for_another, range_visitor *visit, void *context) {
    if (!count)
        return;
    lock_ranges();
    pthread_t other = works_for_another ? oldest_pusher() : pthread_self();
    for (const struct open_range *range = ranges; range < ranges + count; range++)
        if (!range->stack || pthread_equal(range->thread, pthread_self()) ||
            pthread_equal(range->thread, other))
            visit(context, range->domain, range->name);
    unlock_ranges();
}
