#include "recorder/python/python_stacks.h"

#include "support/map.h"
#include "support/system.h"

#include <stdlib.h>
#include <wchar.h>

enum {
    MAX_THREADS = 1024,
    MAX_FRAMES_WITHIN_BACKWARD = 32,
};

/* Of the thread for which one of autograd works. */
struct borrowed_stack {
    int pass; /* 1 + its number, or 0 if that is unknown. */
    uint64_t key;
    struct python_stack stack;
};

static bool has_python;
static int (*current_backward_pass)(void); /* -1 outside all. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map places; /* By their keys. Guarded by `lock`. */
static _Thread_local struct borrowed_stack borrowed;

/* Not later, since the loader's lock could then wait for one of the driver's. */
void python_stacks_start(void) {
    has_python = find_cpython();
    if (has_python)
        find_function(dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD),
                      "_ZN5torch8autograd25get_current_graph_task_idEv",
                      (void *)&current_backward_pass);
}

/* NULL for a frame without a line. */
static const struct python_place *place_of(const struct frame_walk *walk) {
    pthread_mutex_lock(&lock);
    struct python_place *place = map_get_item(&places, walk->key);
    if (!place && (place = malloc(sizeof *place))) {
        *place = read_place(walk);
        if (!place->file || !place->line || !map_try_put_item(&places, walk->key, place)) {
            free(place->file);
            free(place->function);
            free(place);
            place = NULL;
        }
    }
    pthread_mutex_unlock(&lock);
    return place;
}

static void add_place(struct python_stack *stack, const struct python_place *place) {
    if (place && stack->depth < MAX_PYTHON_DEPTH)
        stack->places[stack->depth++] = place;
}

/* The keys are hashes already. */
static uint64_t chained(uint64_t key, uint64_t next) {
    return (key << 7 | key >> 57) * UINT64_C(0x9e3779b97f4a7c15) + next;
}

static bool starts_backward_pass(const struct python_place *place) {
    return place && place->function && wcsstr(place->file, L"/torch/autograd/") &&
           (wcscmp(place->function, L"backward") == 0 || wcscmp(place->function, L"grad") == 0);
}

/* The caller itself runs the part of the pass that is on the CPU, so it may have inner frames. */
static void borrow_if_in_backward(const void *thread) {
    struct frame_walk walk = walk_frames_of(thread);
    while (borrowed.stack.depth < MAX_PYTHON_DEPTH &&
           (borrowed.key || walk.steps < MAX_FRAMES_WITHIN_BACKWARD) && next_frame(&walk)) {
        const struct python_place *place = place_of(&walk);
        if (borrowed.key || starts_backward_pass(place)) {
            add_place(&borrowed.stack, place);
            borrowed.key = chained(borrowed.key, walk.key);
        }
    }
}

/* Reading another thread is slow, so it is done once for each pass. */
static void borrow_stack(void) {
    int pass = current_backward_pass ? current_backward_pass() : -1;
    if (pass >= 0 && pass + 1 == borrowed.pass)
        return;
    borrowed.pass = pass + 1;
    borrowed.key = borrowed.stack.depth = 0;
    const void *threads[MAX_THREADS];
    size_t count = 0;
    for (const void *thread = NULL; count < MAX_THREADS && (thread = next_python_thread(thread));)
        threads[count++] = thread;
    while (count-- > 0 && !borrowed.key) /* The oldest first, which mostly is the one. */
        if (!is_own_python_thread(threads[count]))
            borrow_if_in_backward(threads[count]);
}

uint64_t key_of_python_stack(bool is_autograd) {
    if (!has_python)
        return 0;
    if (is_autograd)
        borrow_stack();
    uint64_t key = is_autograd ? borrowed.key : 0;
    struct frame_walk walk = walk_own_frames();
    for (size_t depth = 0; depth < MAX_PYTHON_DEPTH && next_frame(&walk); depth++)
        key = chained(key, walk.key);
    return key;
}

struct python_stack *read_python_stack(void) {
    struct python_stack *stack = calloc(1, sizeof *stack);
    struct frame_walk walk = walk_own_frames();
    for (size_t depth = 0; stack && depth < MAX_PYTHON_DEPTH && next_frame(&walk); depth++)
        add_place(stack, place_of(&walk));
    for (size_t i = 0; stack && i < borrowed.stack.depth; i++)
        add_place(stack, borrowed.stack.places[i]);
    return stack;
}
