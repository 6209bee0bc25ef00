/* Unwinding takes microseconds, as much as a whole call to CUDA. But a loop calls from the same few
 * stacks, and a stack is known again by its return addresses, which still lie where they lay. */
#include "recorder/output/unwinding.h"

#include <stdbool.h>
#include <stddef.h>
#include <unwind.h>

enum {
    RECENT_TRAILS = 16,
};

struct trail {
    uintptr_t start; /* The frame of `unwind`. */
    size_t depth;
    const uintptr_t *slots[MAX_STACK_DEPTH];
    struct unwound stack;
};

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *frame, void *argument) {
    struct trail *trail = argument;
    uintptr_t callee_top = _Unwind_GetCFA(frame);
    uintptr_t address = _Unwind_GetIP(frame);
    if (address && (trail->depth || callee_top > trail->start)) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        trail->slots[trail->depth] = (const uintptr_t *)callee_top - 1;
        trail->stack.addresses[trail->depth++] = address;
    }
    return trail->depth < MAX_STACK_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* From the inside out, so that each address fixes the size of its frame, and with it the next slot.
 * Only alloca could put a stale address there. A frame that keeps its return address elsewhere, as
 * a signal's does and many on Arm, never matches. */
__attribute__((no_sanitize("address"))) static bool is_on_stack(const struct trail *trail) {
    size_t same = 0;
    while (same < trail->depth && *trail->slots[same] == trail->stack.addresses[same])
        same++;
    return same == trail->depth;
}

__attribute__((noinline)) struct unwound *unwind(void) {
    static _Thread_local struct trail recents[RECENT_TRAILS];
    static _Thread_local size_t oldest;
    uintptr_t start = (uintptr_t)__builtin_frame_address(0);
    struct trail *trail = NULL;
    for (size_t i = 0; !trail && i < RECENT_TRAILS; i++)
        if (recents[i].start == start && is_on_stack(&recents[i]))
            trail = &recents[i];
    if (!trail) {
        trail = &recents[oldest++ % RECENT_TRAILS];
        *trail = (struct trail){start};
        _Unwind_Backtrace(add_frame, trail);
    }
    return &trail->stack;
}
