#include "recorder/output/stacks.h"

#include "recorder/output/frames.h"
#include "recorder/output/output.h"
#include "recorder/output/threads.h"
#include "recorder/output/unwinding.h"
#include "support/map.h"
#include "support/vector.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

struct stack {
    uintptr_t addresses[MAX_STACK_DEPTH];
    uint64_t id;
};

static pthread_t writer;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the rest. */
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static VECTOR(struct stack *) stacks; /* Each id is 1 + an index. */
static struct map by_addresses;
static size_t written;
static bool finishing;

static bool has_addresses(const void *stack, const void *addresses) {
    return memcmp(((const struct stack *)stack)->addresses, addresses,
                  sizeof(uintptr_t[MAX_STACK_DEPTH])) == 0;
}

static uint64_t id_of_stack(const uintptr_t addresses[MAX_STACK_DEPTH]) {
    uint64_t hash = XXH3_64bits(addresses, sizeof(uintptr_t[MAX_STACK_DEPTH]));
    uint64_t key = map_key_for(&by_addresses, hash, addresses, has_addresses);
    struct stack *stack = map_get_item(&by_addresses, key);
    if (stack)
        return stack->id;
    stack = allocate_or_fail(1, sizeof *stack);
    if (!stack || !TRY_RESERVE(stacks, stacks.count + 1) ||
        !map_try_put_item(&by_addresses, key, stack)) {
        free(stack);
        return 0;
    }
    memcpy(stack->addresses, addresses, sizeof stack->addresses);
    stacks.items[stacks.count++] = stack;
    stack->id = stacks.count;
    pthread_cond_signal(&changed);
    return stack->id;
}

uint64_t capture_stack(void) {
    struct unwound *captured = unwind();
    if (!captured->id) {
        pthread_mutex_lock(&lock);
        captured->id = id_of_stack(captured->addresses);
        pthread_mutex_unlock(&lock);
    }
    return captured->id;
}

static const struct stack *take_unwritten(void) {
    pthread_mutex_lock(&lock);
    while (written == stacks.count && !finishing)
        pthread_cond_wait(&changed, &lock);
    const struct stack *stack = written < stacks.count ? stacks.items[written++] : NULL;
    pthread_mutex_unlock(&lock);
    return stack;
}

static void *write_stacks(void *unused) {
    (void)unused;
    for (const struct stack *stack; (stack = take_unwritten());) {
        uint64_t frame = 0;
        for (size_t i = MAX_STACK_DEPTH; i-- > 0;)
            if (stack->addresses[i])
                frame = write_host_frames(stack->addresses[i] - 1, frame);
        output_record(&(struct rt_record){RT_RECORD_STACK, .stack = {stack->id, frame}});
    }
    return NULL;
}

bool stacks_start(void) {
    return start_thread(&writer, write_stacks, NULL);
}

void stacks_finish(void) {
    pthread_mutex_lock(&lock);
    finishing = true;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
    pthread_join(writer, NULL);
}
