#include "tests/support/fibers.h"

#include "racetape/tokens.h"
#include "tests/support/unit.h"

#include <ucontext.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

enum {
    STACK_BYTES = 1 << 16,
    CALLER = RT_WARP_LANES,
};

struct fiber {
    ucontext_t context;
    const void *stack;
    size_t stack_bytes;
    void *for_sanitizer;
    uint32_t exchanges;
};

static struct fiber fibers[RT_WARP_LANES + 1];
static unsigned running = CALLER;
static uint32_t all_lanes, unfinished;
static void (*lane_body)(void);
static bool turns_go_down;
static const char *misbehaviour;

static void announce_departure(struct fiber *from, const struct fiber *to) {
    (void)from, (void)to;
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_start_switch_fiber(&from->for_sanitizer, to->stack, to->stack_bytes);
#endif
}

/* The first arrival comes from the caller, and tells where its stack is. */
static void announce_arrival(void) {
#ifdef __SANITIZE_ADDRESS__
    struct fiber *caller = &fibers[CALLER];
    __sanitizer_finish_switch_fiber(fibers[running].for_sanitizer,
                                    caller->stack ? NULL : &caller->stack,
                                    caller->stack ? NULL : &caller->stack_bytes);
#endif
}

static void switch_to(unsigned next) {
    struct fiber *from = &fibers[running];
    if (next == running)
        return;
    running = next;
    announce_departure(from, &fibers[next]);
#ifdef __SANITIZE_THREAD__
    __tsan_switch_to_fiber(fibers[next].for_sanitizer, 0);
#endif
    swapcontext(&from->context, &fibers[next].context);
    announce_arrival();
}

static void pass_turn(void) {
    unsigned next = running;
    do
        next = (next + (turns_go_down ? RT_WARP_LANES - 1 : 1)) % RT_WARP_LANES;
    while (unfinished && !(unfinished >> next & 1));
    switch_to(unfinished ? next : CALLER);
}

static void serve(void) {
    announce_arrival();
    for (;;) {
        lane_body();
        unfinished &= ~(1U << running);
        pass_turn();
    }
}

static void create_fiber(struct fiber *fiber, void *stack) {
    assert_int_equal(getcontext(&fiber->context), 0);
    fiber->stack = fiber->context.uc_stack.ss_sp = stack;
    fiber->stack_bytes = fiber->context.uc_stack.ss_size = STACK_BYTES;
    makecontext(&fiber->context, serve, 0);
    /* ASan would clear the stack's shadow at each switch. */
    fiber->context.uc_stack = (stack_t){0};
#ifdef __SANITIZE_THREAD__
    fibers[CALLER].for_sanitizer = __tsan_get_current_fiber();
    fiber->for_sanitizer = __tsan_create_fiber(0);
#endif
}

void run_lanes(uint32_t lanes, void (*body)(void)) {
    static _Alignas(64) char stacks[RT_WARP_LANES][STACK_BYTES];
    for (unsigned lane = 0; lane < RT_WARP_LANES; lane++) {
        if (!fibers[lane].stack)
            create_fiber(&fibers[lane], stacks[lane]);
        fibers[lane].exchanges = 0;
    }
    all_lanes = unfinished = lanes;
    lane_body = body;
    misbehaviour = NULL;
    turns_go_down = !turns_go_down;
    pass_turn();
    if (misbehaviour)
        fail_msg("a lane %s", misbehaviour);
}

unsigned running_lane(void) {
    return running;
}

/* A lane can be one exchange ahead of another, so two sets of values take turns. */
const uint64_t *exchange_values(uint32_t lanes, uint64_t value) {
    static uint64_t sets[2][RT_WARP_LANES];
    static uint64_t alone[RT_WARP_LANES];
    uint64_t *values = lanes == 1U << running ? alone : sets[fibers[running].exchanges++ % 2];
    values[running] = value;
    if (values == alone)
        return values;
    pass_turn();
    bool all_came = lanes == all_lanes;
    for (uint32_t ended = lanes & ~unfinished; ended; ended &= ended - 1)
        all_came &= fibers[__builtin_ctz(ended)].exchanges == fibers[running].exchanges;
    if (!all_came)
        lane_misbehaves("waits for others that do not come");
    return values;
}

void lane_misbehaves(const char *how) {
    misbehaviour = how;
}
