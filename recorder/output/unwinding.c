#include "recorder/output/stacks.h"

#include <stdbool.h>
#include <stddef.h>
#include <unwind.h>

enum {
    CACHED_STACKS = 128, /* A training step has dozens. */
};

struct cached_stack {
    size_t depth;
    const uintptr_t *slots[MAX_STACK_DEPTH];
    struct unwound stack;
};

struct unwinding {
    uintptr_t start; /* The frame of `unwind`. */
    struct cached_stack *cached;
};

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *frame, void *argument) {
    const struct unwinding *unwinding = argument;
    struct cached_stack *cached = unwinding->cached;
    uintptr_t callee_top = _Unwind_GetCFA(frame);
    uintptr_t address = _Unwind_GetIP(frame);
    if (address && (cached->depth || callee_top > unwinding->start)) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        cached->slots[cached->depth] = (const uintptr_t *)callee_top - 1;
        cached->stack.addresses[cached->depth++] = address;
    }
    return cached->depth < MAX_STACK_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* From the inside out, so that each address fixes the size of its frame, and with it the next slot.
 * Only alloca could put a stale address there. A frame that keeps its return address elsewhere, as
 * a signal's does and many on Arm, never matches. */
__attribute__((no_sanitize("address"))) static bool is_on_stack(const struct cached_stack *cached) {
    size_t same = 0;
    while (same < cached->depth && *cached->slots[same] == cached->stack.addresses[same])
        same++;
    return same == cached->depth;
}

__attribute__((noinline)) struct unwound *unwind(void) {
    static _Thread_local struct cached_stack cache[CACHED_STACKS];
    static _Thread_local uintptr_t
        starts[CACHED_STACKS]; /* Apart from those, for a short search. */
    static _Thread_local size_t oldest;
    uintptr_t start = (uintptr_t)__builtin_frame_address(0);
    struct cached_stack *cached = NULL;
    for (size_t i = 0; !cached && i < CACHED_STACKS; i++)
        if (starts[i] == start && is_on_stack(&cache[i]))
            cached = &cache[i];
    if (!cached) {
        starts[oldest % CACHED_STACKS] = start;
        cached = &cache[oldest++ % CACHED_STACKS];
        *cached = (struct cached_stack){0};
        _Unwind_Backtrace(add_frame, &(struct unwinding){start, cached});
    }
    return &cached->stack;
}
