#include "recorder/output/stacks.h"

#include "recorder/output/frames.h"
#include "recorder/output/output.h"
#include "recorder/output/threads.h"
#include "recorder/output/unwinding.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct stack {
    uintptr_t addresses[MAX_STACK_DEPTH];
    uint64_t id;
    struct stack *next_unwritten;
};

static pthread_t writer;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the rest. */
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static void *known;
static struct stack *unwritten;
static struct stack **unwritten_end = &unwritten;
static uint64_t last_id;
static bool finishing;

static int compare_stacks(const void *left, const void *right) {
    return memcmp(left, right, MAX_STACK_DEPTH * sizeof(uintptr_t));
}

static uint64_t add_stack(const uintptr_t addresses[MAX_STACK_DEPTH]) {
    struct stack *stack = allocate_or_fail(1, sizeof *stack);
    if (!stack)
        return 0;
    memcpy(stack->addresses, addresses, sizeof stack->addresses);
    if (!tsearch(stack, &known, compare_stacks)) {
        free(stack);
        return 0;
    }
    stack->id = ++last_id;
    *unwritten_end = stack;
    unwritten_end = &stack->next_unwritten;
    pthread_cond_signal(&changed);
    return stack->id;
}

uint64_t capture_stack(void) {
    struct unwound *captured = unwind();
    if (!captured->id) {
        pthread_mutex_lock(&lock);
        struct stack **found = tfind(captured->addresses, &known, compare_stacks);
        captured->id = found ? (*found)->id : add_stack(captured->addresses);
        pthread_mutex_unlock(&lock);
    }
    return captured->id;
}

static const struct stack *take_unwritten(void) {
    pthread_mutex_lock(&lock);
    while (!unwritten && !finishing)
        pthread_cond_wait(&changed, &lock);
    const struct stack *stack = unwritten;
    if (stack)
        unwritten = stack->next_unwritten;
    if (!unwritten)
        unwritten_end = &unwritten;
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
