#include "recorder/allocators/allocators.h"

#include "recorder/allocators/hooks.h"
#include "recorder/host/sections.h"
#include "recorder/intercept/nvtx/heaps.h"
#include "recorder/output/output.h"
#include "recorder/output/stacks.h"
#include "recorder/output/threads.h"
#include "support/system.h"

#include <errno.h>

static bool is_child;

static void in_child(void) {
    is_child = true;
}

bool is_in_forked_child(void) {
    return is_child;
}

/* A free has no stack, which halves the cost of a tensor. */
void write_suballocation(struct rt_suballocation record) {
    struct thread_state *thread = &this_thread;
    if (is_child || thread->is_in_recorder || output_is_full())
        return;
    int program_errno = errno;
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    thread->is_in_recorder = true;
    if (record.action == RT_SUB_ALLOCATE) {
        record.stack = capture_stack();
        record.section = record.allocator == RT_ALLOCATOR_NVTX ? current_section() : 0;
    }
    output_record(&(struct rt_record){RT_RECORD_SUBALLOCATION, .suballocation = record});
    thread->is_in_recorder = false;
    pthread_setcancelstate(cancel_state, NULL);
    errno = program_errno;
}

void write_followed(enum rt_allocator allocator) {
    if (!is_child)
        output_record(&(struct rt_record){RT_RECORD_SUBALLOCATION,
                                          .suballocation = {allocator, RT_SUB_FOLLOWED}});
}

void allocators_start(void) {
    __typeof__(racetape_follow_heaps) *follow_heaps = NULL;
    pthread_atfork(NULL, NULL, in_child);
    if (find_function(nvtx_library(), "racetape_follow_heaps", (void *)&follow_heaps))
        follow_heaps(write_suballocation);
    find_python_for_cupy();
    allocators_follow_callers();
}

void allocators_follow_callers(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    follow_torch();
    follow_cupy();
    pthread_mutex_unlock(&lock);
}
