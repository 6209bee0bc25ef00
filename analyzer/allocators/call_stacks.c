#include "analyzer/allocators/call_stacks.h"

#include "format/python_frames.h"
#include "support/text.h"

static bool is_like(const char *text, const char *pattern) {
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static bool is_of_torch(const struct rt_frame *frame) {
    return starts_with(frame->module, "libtorch") || starts_with(frame->module, "libc10");
}

static bool is_of_cupys_pool(const struct rt_frame *frame) {
    return starts_with(frame->module, "memory.cpython-");
}

/* The pools of RMM, and that of XLA, TensorFlow and ONNX Runtime. */
static bool is_of_other_pool(const struct rt_frame *frame) {
    return strstr(frame->function, "BFCA") ||
           (strstr(frame->function, "3rmm") &&
            is_like(frame->function, "*[0-9]@(pool|arena)_memory_resource*"));
}

enum rt_allocator allocator_of_stack(const struct locations *locations, uint32_t stack) {
    const struct rt_frame *frames = locations->frames.items;
    stack = past_system_frames(locations, stack);
    if (starts_with(frames[stack].module, "libc10_cuda"))
        return RT_ALLOCATOR_TORCH;
    if (is_of_torch(&frames[stack]) && strstr(frames[stack].function, "CachingHostAllocator"))
        return RT_ALLOCATOR_TORCH_PINNED;
    while (starts_with(frames[stack].module, "runtime.cpython-"))
        stack = (uint32_t)frames[stack].caller;
    if (is_of_cupys_pool(&frames[stack]))
        return RT_ALLOCATOR_CUPY;
    for (; stack; stack = (uint32_t)frames[stack].caller)
        if (is_of_other_pool(&frames[stack]))
            return RT_ALLOCATOR_NVTX;
    return 0;
}

static uint32_t innermost_python_frame(const struct locations *locations, uint32_t stack) {
    while (stack && !is_python_frame(&locations->frames.items[stack]))
        stack = (uint32_t)locations->frames.items[stack].caller;
    return stack;
}

bool is_called_by_package(const struct locations *locations, uint32_t stack) {
    return locations->is_system.items[innermost_python_frame(locations, stack)];
}

/* Native code that a line of Python calls may make such an array without a frame of its own. */
static bool may_call_empty(const struct rt_frame *caller) {
    return !is_python_frame(caller) || !*caller->text || strstr(caller->text, "empty");
}

/* Every operator makes its results with `empty`, so only the outermost counts. */
bool is_users_empty_tensor(const struct locations *locations, uint32_t stack) {
    const struct rt_frame *frames = locations->frames.items;
    const char *outermost = "";
    for (; is_of_torch(&frames[stack]); stack = (uint32_t)frames[stack].caller)
        if (starts_with(frames[stack].function, "_ZN2at4_ops"))
            outermost = frames[stack].function;
    return is_like(outermost, "_ZN2at4_ops+([0-9])?(new_)empty*") &&
           may_call_empty(&frames[stack]) && !is_called_by_package(locations, stack);
}

bool is_users_empty_array(const struct locations *locations, uint32_t stack) {
    const struct rt_frame *frame =
        &locations->frames.items[innermost_python_frame(locations, stack)];
    return strstr(frame->file, "/cupy/") && starts_with(frame->function, "empty") &&
           is_users_line(locations, (uint32_t)frame->caller) &&
           may_call_empty(&locations->frames.items[frame->caller]);
}
