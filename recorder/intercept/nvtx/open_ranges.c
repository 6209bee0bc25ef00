/* A started range covers the process, and a pushed one its thread. But a thread may work for
 * another, as the one of PyTorch's backward pass does for the caller who waits in a range. So the
 * ranges of others cover a thread too, until it shows that it marks its own work: by opening a
 * range of that pattern while no other thread has one. */
#include "recorder/intercept/nvtx/open_ranges.h"

#include "recorder/config/selection/wildcards.h"
#include "recorder/config/settings.h"

#include <pthread.h>
#include <search.h>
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

static char *pattern_lines, **patterns;
static int pattern_count;
static pthread_key_t stacks_key;
static atomic_uint pushed[SLOTS]; /* By how many stacks. */
static atomic_uint started;
static _Atomic uint64_t last_id;

static pthread_mutex_t trees_lock = PTHREAD_MUTEX_INITIALIZER;
static void *names, *started_ids; /* Guarded by trees_lock. */

static void lock_trees(void) {
    pthread_mutex_lock(&trees_lock);
}

static void unlock_trees(void) {
    pthread_mutex_unlock(&trees_lock);
}

static void close_from(struct range_stack *stack, int level) {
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
    patterns = rest ? calloc(strlen(rest) + 1, sizeof *patterns) : NULL;
    while (patterns && (patterns[pattern_count] = next_pattern_line(&rest)))
        pattern_count++;
    pthread_key_create(&stacks_key, thread_ended);
    pthread_atfork(lock_trees, unlock_trees, unlock_trees);
}

static int compare_names(const void *left, const void *right) {
    return strcmp(left, right);
}

const char *intern_name(const char *name) {
    char *copy = name ? strdup(name) : NULL;
    lock_trees();
    char **found = copy ? tsearch(copy, &names, compare_names) : NULL;
    const char *interned = found ? *found : NULL;
    unlock_trees();
    if (interned != copy)
        free(copy);
    return interned;
}

static int slot_of(const char *domain, const char *name) {
    char *qualified = NULL;
    if (!name || (domain && asprintf(&qualified, "%s@%s", domain, name) < 0))
        return NO_SLOT;
    int i = 0;
    while (i < pattern_count && !fits_wildcards(patterns[i], name) &&
           !(qualified && strchr(patterns[i], '@') && fits_wildcards(patterns[i], qualified)))
        i++;
    free(qualified);
    return i < pattern_count ? i % SLOTS : NO_SLOT;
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

static int compare_ids(const void *left, const void *right) {
    return memcmp(left, right, sizeof(uint64_t));
}

uint64_t start_range(const char *domain, const char *name) {
    uint64_t id = ++last_id;
    uint64_t *kept = slot_of(domain, name) == NO_SLOT ? NULL : malloc(sizeof id);
    if (kept) {
        *kept = id;
        lock_trees();
        started += tsearch(kept, &started_ids, compare_ids) != NULL;
        unlock_trees();
    }
    return id;
}

void end_range(uint64_t id) {
    lock_trees();
    uint64_t **found = tfind(&id, &started_ids, compare_ids);
    uint64_t *kept = found ? *found : NULL;
    if (kept) {
        tdelete(kept, &started_ids, compare_ids);
        started--;
    }
    unlock_trees();
    free(kept);
}

bool racetape_is_in_range(void) {
    uint64_t own_slots = 0;
    for (const struct range_stack *at = pthread_getspecific(stacks_key); at; at = at->next) {
        if (at->open_slots)
            return true;
        own_slots |= at->own_slots;
    }
    for (int slot = 0; slot < pattern_count && slot < SLOTS; slot++)
        if (pushed[slot] > 0 && !(own_slots >> slot & 1))
            return true;
    return started > 0;
}
