#include "tests/support/generator.h"

#include "tests/support/unit.h"

struct step *add_step(struct generator *generator, enum step_kind kind, uint32_t warp) {
    struct step *step = &PUSH(generator->program->steps);
    *step = (struct step){.kind = kind, .block = generator->block, .warp = warp};
    return step;
}

uint32_t random_use(enum rt_operation operation, enum rt_scope scope) {
    static const uint32_t uses[] = {0, RT_SITE_DATA, RT_SITE_TESTED};
    if (!scope || one_in(4))
        return 0;
    uint32_t flags = uses[random_below(operation == RT_OP_STORE ? 2 : 3)] |
                     (uint32_t)rt_pack(one_in(4) ? 4 : 3, RT_SITE_SCALAR);
    if (operation == RT_OP_ATOMIC)
        return flags;
    return flags |
           (scope == RT_SCOPE_SYSTEM && !one_in(4) ? RT_SITE_VOLATILE : RT_SITE_NOT_VOLATILE);
}

uint32_t random_value(void) {
    return one_in(2)
               ? 0
               : random_below(2) << 2 | (one_in(2) ? RT_UNIFORM_IN_BLOCK : RT_UNIFORM_IN_LAUNCH);
}

void begin_block(struct generator *generator) {
    for (uint32_t thread = 0; thread < generator->program->threads; thread++)
        generator->live[thread / 32] = generator->all[thread / 32] |= 1U << thread % 32;
    if (generator->block == 0 && generator->program->shared_bytes)
        add_step(generator, STEP_EVENT, 0)->event = (struct warp_event){
            RT_EVENT_DYNAMIC_SHARED, 0, generator->all[0], generator->program->shared_bytes};
}

/* The lanes arrive in parts, and those that are still running go on working, or exit. */
static void arrive(struct generator *generator, uint32_t warp, struct warp_event event) {
    uint32_t waiting = 0;
    for (uint32_t rest = event.lanes; rest; rest &= ~event.lanes) {
        if (waiting && one_in(2))
            generator->add_work(generator, warp, random_subset(generator->live[warp] & ~waiting));
        event.lanes = one_in(3) ? random_subset(rest) : rest;
        struct step *step = add_step(generator, STEP_EVENT, warp);
        step->event = event;
        if (waiting && one_in(4)) {
            step->event = (struct warp_event){.kind = RT_EVENT_EXIT, .lanes = event.lanes};
            generator->live[warp] &= ~event.lanes;
        } else {
            waiting |= event.lanes;
        }
    }
}

void add_syncwarp(struct generator *generator, uint32_t warp) {
    uint32_t members = random_subset(generator->all[warp]);
    if (!(members & generator->live[warp]))
        return;
    arrive(generator, warp,
           (struct warp_event){RT_EVENT_SYNCWARP, 0, members & generator->live[warp], 0,
                               .operands = {members | ~generator->all[warp]}});
    add_step(generator, STEP_JOIN, warp)->joined[warp] = members;
}

void add_barrier(struct generator *generator, uint32_t warps) {
    uint32_t threads = (uint32_t)__builtin_popcount(warps) * RT_WARP_LANES;
    uint32_t argument =
        (uint32_t)(rt_pack(warps, RT_BARRIER_ID) | rt_pack(threads, RT_BARRIER_THREADS));
    uint32_t site = PROGRAM_ACCESS_SITES + random_below(PROGRAM_BARRIER_SITES);
    warps = warps ? warps : (1U << generator->warps) - 1;
    FOR_EACH_BIT (warp, warps) {
        site = one_in(12) ? PROGRAM_ACCESS_SITES + random_below(PROGRAM_BARRIER_SITES) : site;
        arrive(generator, warp,
               (struct warp_event){RT_EVENT_BARRIER, site, generator->live[warp], argument});
    }
    struct step *join = add_step(generator, STEP_JOIN, 0);
    FOR_EACH_BIT (warp, warps)
        join->joined[warp] = generator->all[warp];
}

void add_exit(struct generator *generator, uint32_t warp, uint32_t lanes) {
    generator->live[warp] &= ~lanes;
    add_step(generator, STEP_EVENT, warp)->event =
        (struct warp_event){.kind = RT_EVENT_EXIT, .lanes = lanes, .last = !generator->live[warp]};
}

void add_copy_events(struct generator *generator, uint32_t warp) {
    uint32_t live = generator->live[warp];
    for (uint32_t count = random_below(4); count > 0; count--) {
        bool commits = count % 2 == 0;
        add_step(generator, STEP_EVENT, warp)->event = (struct warp_event){
            commits ? RT_EVENT_COMMIT_COPIES : RT_EVENT_AWAIT_COPIES, 0,
            one_in(4) ? random_subset(live) : live, commits ? 0 : random_below(3) / 2};
    }
}
