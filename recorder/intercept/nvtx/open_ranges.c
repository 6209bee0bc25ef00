/* For --nvtx-range, a started range covers the process, and a pushed one its thread. But a thread
 * may work for another, as the one of PyTorch's backward pass does for the caller who waits in a
 * range. So the ranges of others cover a thread too, until it shows that it marks its own work: by
 * opening a range of that pattern while no other thread has one. */
#include "recorder/intercept/nvtx/open_ranges.h"

#include "recorder/config/selection/patterns.h"
#include "recorder/config/settings.h"
#include "recorder/intercept/nvtx/range_names.h"
#include "support/map.h"
#include "support/vector.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SLOTS = 64, /* Patterns beyond these share them. */
    NO_SLOT = -1,
};

/* Of one thread in one domain. Only each pattern's outermost range matters. */
struct range_stack {
    struct range_stack *next;
    const char *domain;
    int depth;
    uint64_t open_slots, own_slots;
    int levels[SLOTS];
};

static char *pattern_lines;
static VECTOR(const char *) patterns;
static pthread_key_t stacks_key;
static atomic_uint pushed[SLOTS]; /* By how many stacks. */
static atomic_size_t started;     /* The count of started_ids, for reading without the lock. */
static _Atomic uint64_t last_id;

static pthread_mutex_t maps_lock = PTHREAD_MUTEX_INITIALIZER;
static struct map names, started_ids; /* Guarded by maps_lock. */

static void lock_maps(void) {
    pthread_mutex_lock(&maps_lock);
}

static void unlock_maps(void) {
    pthread_mutex_unlock(&maps_lock);
}

static void close_from(struct range_stack *stack, int level) {
    remove_range_name(stack, (uint64_t)level);
    for (uint64_t rest = stack->open_slots; rest; rest &= rest - 1) {
        int slot = __builtin_ctzll(rest);
        if (stack->levels[slot] >= level) {
            stack->open_slots &= ~(UINT64_C(1) << slot);
            pushed[slot]--;
        }
    }
}

static void thread_ended(void *stacks) {
    for (struct range_stack *stack = stacks, *next; stack; stack = next) {
        next = stack->next;
        close_from(stack, 0);
        free(stack);
    }
}

/* NVTX or the recorder may be the first to call, but both load the library before. */
__attribute__((constructor)) static void start_ranges(void) {
    const char *text = getenv(RANGES_VARIABLE);
    char *rest = pattern_lines = text ? strdup(text) : NULL;
    for (const char *line; (line = next_pattern_line(&rest)) && TRY_PUSH(patterns, line);)
        continue;
    pthread_key_create(&stacks_key, thread_ended);
    pthread_atfork(lock_maps, unlock_maps, unlock_maps);
}

const char *intern_name(const char *name) {
    if (!name)
        return NULL;
    lock_maps();
    const char *interned = map_intern(&names, name, 0);
    unlock_maps();
    return interned;
}

static int slot_of(const char *domain, const char *name) {
    char *qualified = NULL;
    if (!name || !patterns.count || (domain && asprintf(&qualified, "%s@%s", domain, name) < 0))
        return NO_SLOT;
    size_t i = 0;
    while (i < patterns.count && !fits_wildcards(patterns.items[i], name) &&
           !(qualified && strchr(patterns.items[i], '@') &&
             fits_wildcards(patterns.items[i], qualified)))
        i++;
    free(qualified);
    return i < patterns.count ? (int)(i % SLOTS) : NO_SLOT;
}

static struct range_stack *stack_in(const char *domain) {
    struct range_stack *first = pthread_getspecific(stacks_key);
    struct range_stack *stack = first;
    while (stack && stack->domain != domain)
        stack = stack->next;
    if (!stack && (stack = malloc(sizeof *stack))) {
        *stack = (struct range_stack){first, domain};
        pthread_setspecific(stacks_key, stack);
    }
    return stack;
}

int push_range(const char *domain, const char *name) {
    struct range_stack *stack = stack_in(domain);
    if (!stack)
        return -1;
    add_range_name(stack, (uint64_t)stack->depth, domain, name);
    int slot = slot_of(domain, name);
    uint64_t bit = slot == NO_SLOT ? 0 : UINT64_C(1) << slot;
    if (bit & ~stack->open_slots) {
        stack->open_slots |= bit;
        stack->levels[slot] = stack->depth;
        if (pushed[slot]++ == 0)
            stack->own_slots |= bit;
    }
    return stack->depth++;
}

int pop_range(const char *domain) {
    struct range_stack *stack = stack_in(domain);
    if (!stack || !stack->depth)
        return -1;
    close_from(stack, --stack->depth);
    return stack->depth;
}

uint64_t start_range(const char *domain, const char *name) {
    uint64_t id = ++last_id;
    add_range_name(NULL, id, domain, name);
    if (slot_of(domain, name) != NO_SLOT) {
        lock_maps();
        map_try_put(&started_ids, id, 1);
        started = started_ids.count;
        unlock_maps();
    }
    return id;
}

void end_range(uint64_t id) {
    remove_range_name(NULL, id);
    lock_maps();
    map_remove(&started_ids, id);
    started = started_ids.count;
    unlock_maps();
}

bool racetape_is_in_range(void) {
    uint64_t own_slots = 0;
    for (const struct range_stack *at = pthread_getspecific(stacks_key); at; at = at->next) {
        if (at->open_slots)
            return true;
        own_slots |= at->own_slots;
    }
    for (size_t slot = 0; slot < patterns.count && slot < SLOTS; slot++)
        if (pushed[slot] > 0 && !(own_slots >> slot & 1))
            return true;
    return started > 0;
}
