#include "recorder/output/stacks.h"

#include "recorder/output/frames.h"
#include "recorder/output/output.h"
#include "recorder/output/threads.h"
#include "support/map.h"
#include "support/vector.h"

#include <xxhash.h>

static pthread_t writer;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the rest. */
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static VECTOR(struct unwound) stacks; /* Each id is 1 + an index. */
static struct map ids;                /* By the hash of the addresses. */
static size_t written;
static bool finishing;

static uint64_t id_of_stack(const struct unwound *stack) {
    uint64_t key = XXH3_64bits(stack->addresses, sizeof stack->addresses);
    if (!map_get(&ids, key) &&
        !(TRY_PUSH(stacks, *stack) && map_try_put(&ids, key, (uint32_t)stacks.count)))
        report_out_of_memory();
    return map_get(&ids, key);
}

uint64_t capture_stack(void) {
    struct unwound *captured = unwind();
    if (!captured->id) {
        pthread_mutex_lock(&lock);
        captured->id = id_of_stack(captured);
        pthread_cond_signal(&changed);
        pthread_mutex_unlock(&lock);
    }
    return captured->id;
}

static bool take_unwritten(struct unwound *stack) {
    pthread_mutex_lock(&lock);
    while (written == stacks.count && !finishing)
        pthread_cond_wait(&changed, &lock);
    bool has_more = written < stacks.count;
    if (has_more) {
        *stack = stacks.items[written];
        stack->id = ++written;
    }
    pthread_mutex_unlock(&lock);
    return has_more;
}

static void *write_stacks(void *unused) {
    (void)unused;
    for (struct unwound stack; take_unwritten(&stack);) {
        uint64_t frame = 0;
        for (size_t i = MAX_STACK_DEPTH; i-- > 0;)
            if (stack.addresses[i])
                frame = write_host_frames(stack.addresses[i] - 1, frame);
        output_record(&(struct rt_record){RT_RECORD_STACK, .stack = {stack.id, frame}});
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
