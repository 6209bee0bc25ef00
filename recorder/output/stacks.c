#include "recorder/output/stacks.h"

#include "recorder/output/output.h"
#include "recorder/output/stack_frames.h"
#include "recorder/output/threads.h"
#include "support/map.h"
#include "support/vector.h"

#include <xxhash.h>

struct captured {
    struct unwound native; /* With the id of both. */
    struct python_stack *python;
};

static pthread_t writer;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the rest. */
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static VECTOR(struct captured) queue;
static size_t taken;   /* From the queue. */
static struct map ids; /* By the hash of the addresses and the Python stack. */
static bool finishing;

static void add_stack(uint64_t key, const struct unwound *native, bool has_python) {
    if (!TRY_RESERVE(queue, queue.count + 1) || !map_try_put(&ids, key, (uint32_t)ids.count + 1)) {
        report_out_of_memory();
        return;
    }
    struct captured *stack = &queue.items[queue.count++];
    *stack = (struct captured){*native, has_python ? read_python_stack() : NULL};
    stack->native.id = ids.count;
    pthread_cond_signal(&changed);
}

uint64_t capture_stack(void) {
    struct unwound *native = unwind();
    uint64_t python = key_of_python_stack(is_autograd_thread());
    if (native->id && !python)
        return native->id;
    uint64_t key = XXH3_64bits(native->addresses, sizeof native->addresses) + python;
    pthread_mutex_lock(&lock);
    if (!map_get(&ids, key))
        add_stack(key, native, python);
    uint64_t id = map_get(&ids, key);
    pthread_mutex_unlock(&lock);
    if (!python)
        native->id = id;
    return id;
}

static bool take_unwritten(struct captured *stack) {
    pthread_mutex_lock(&lock);
    while (taken == queue.count && !finishing)
        pthread_cond_wait(&changed, &lock);
    bool has_more = taken < queue.count;
    if (has_more)
        *stack = queue.items[taken++];
    if (taken == queue.count)
        taken = queue.count = 0;
    pthread_mutex_unlock(&lock);
    return has_more;
}

static void *write_stacks(void *unused) {
    (void)unused;
    for (struct captured stack; take_unwritten(&stack); free(stack.python))
        output_record(&(struct rt_record){
            RT_RECORD_STACK,
            .stack = {stack.native.id, write_stack_frames(&stack.native, stack.python)}});
    return NULL;
}

bool stacks_start(void) {
    python_stacks_start();
    return start_thread(&writer, write_stacks, NULL);
}

void stacks_finish(void) {
    pthread_mutex_lock(&lock);
    finishing = true;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
    pthread_join(writer, NULL);
}
