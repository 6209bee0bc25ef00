#include "tests/support/random_program.h"

#include "tests/support/unit.h"

enum {
    ACCESS_SITES = PROGRAM_SITES - PROGRAM_BARRIER_SITES,
    MAX_WIDTH = 16,
};

struct generator {
    struct program *program;
    uint32_t block, warps;
    uint32_t all[PROGRAM_WARPS], live[PROGRAM_WARPS];
};

static struct program_site random_access_site(bool has_copies) {
    static const uint16_t masks[] = {0x1, 0x3, 0xf, 0xf, 0xf, 0xff, 0xffff, 0x0f0f, 0x0ff0};
    static const enum rt_scope scopes[] = {RT_SCOPE_BLOCK, RT_SCOPE_DEVICE, RT_SCOPE_SYSTEM};
    static const uint8_t directions[] = {0, RT_ACCESS_READ, RT_ACCESS_WRITE,
                                         RT_ACCESS_READ | RT_ACCESS_WRITE};
    enum rt_operation operation = one_in(2) ? RT_OP_LOAD : one_in(4) ? RT_OP_ATOMIC : RT_OP_STORE;
    bool shared = one_in(2);
    if (has_copies && one_in(3))
        return (struct program_site){RT_OP_ASYNC_COPY, RT_SCOPE_WEAK,
                                     1 + random_below(PROGRAM_LINES), 0xf,
                                     shared ? RT_ACCESS_WRITE | RT_ACCESS_SHARED : RT_ACCESS_READ};
    bool strong = operation == RT_OP_ATOMIC || one_in(4);
    return (struct program_site){
        .operation = operation,
        .scope = strong ? scopes[random_below(3)] : RT_SCOPE_WEAK,
        .line = 1 + random_below(PROGRAM_LINES),
        .byte_mask = masks[random_below(sizeof masks / sizeof *masks)],
        .flags = (uint8_t)(directions[operation] | (shared ? RT_ACCESS_SHARED : 0)),
    };
}

static struct step *add_step(struct generator *generator, enum step_kind kind, uint32_t warp) {
    struct step *step = &PUSH(generator->program->steps);
    *step = (struct step){.kind = kind, .block = generator->block, .warp = warp};
    return step;
}

static void random_offsets(int32_t offsets[RT_WARP_LANES], int32_t width) {
    const int32_t strides[] = {width, width, width, 0, -width, 2 * width, 3, 40};
    int32_t stride = strides[random_below(sizeof strides / sizeof *strides)];
    bool scattered = one_in(5);
    for (int32_t lane = 0; lane < RT_WARP_LANES; lane++)
        offsets[lane] = scattered ? (int32_t)random_below(64) * width : lane * stride;
}

/* A loop, unrolled over neighbouring sites. */
static void add_loop(struct generator *generator, uint32_t warp, uint32_t lanes) {
    const struct program_site *sites = generator->program->sites;
    uint32_t first = random_below(ACCESS_SITES);
    uint32_t unroll = first + 1 < ACCESS_SITES && one_in(3) ? 2 : 1;
    int32_t width = 32 - __builtin_clz(sites[first].byte_mask);
    int32_t offsets[RT_WARP_LANES];
    random_offsets(offsets, width);
    const int32_t strides[] = {0, width, -width, 2 * width, 32 * width, 100};
    int32_t stride = strides[random_below(sizeof strides / sizeof *strides)];
    int32_t start = one_in(2) ? 32 * width * (int32_t)random_below(3)
                              : (int32_t)random_below(PROGRAM_BYTES / 4);
    for (uint32_t i = 0, count = one_in(2) ? 1 : 1 + random_below(9); i < count * unroll; i++) {
        uint32_t site = first + i % unroll;
        struct warp_access access = {site, lanes, sites[site].byte_mask, sites[site].flags, {0}};
        for (unsigned lane = 0; lane < RT_WARP_LANES; lane++) {
            int32_t at = start + offsets[lane] + (int32_t)(i / unroll) * stride +
                         (int32_t)(i % unroll) * width;
            access.addresses[lane] =
                (access.flags & RT_ACCESS_SHARED ? 0 : PROGRAM_GLOBAL_BASE) +
                (uint32_t)(at + 2 * PROGRAM_BYTES) % (PROGRAM_BYTES - MAX_WIDTH);
        }
        add_step(generator, STEP_ACCESS, warp)->access = access;
        /* An event that waits for nothing keeps copies from folding, which would blur their order.
         */
        if (sites[site].operation == RT_OP_ASYNC_COPY)
            add_step(generator, STEP_EVENT, warp)->event =
                (struct warp_event){RT_EVENT_AWAIT_COPIES, 0, lanes, PROGRAM_MAX_GROUPS};
    }
}

/* The lanes arrive in parts, and those that are still running go on working, or exit. */
static void arrive(struct generator *generator, uint32_t warp, struct warp_event event) {
    uint32_t waiting = 0;
    for (uint32_t rest = event.lanes; rest; rest &= ~event.lanes) {
        if (waiting && one_in(2))
            add_loop(generator, warp, random_subset(generator->live[warp] & ~waiting));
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

static void add_syncwarp(struct generator *generator, uint32_t warp) {
    uint32_t members = random_subset(generator->all[warp]);
    if (!(members & generator->live[warp]))
        return;
    arrive(generator, warp,
           (struct warp_event){RT_EVENT_SYNCWARP, 0, members & generator->live[warp], 0,
                               .operands = {members | ~generator->all[warp]}});
    add_step(generator, STEP_JOIN, warp)->joined[warp] = members;
}

/* Each set of warps has a named barrier of its own. No set stands for the whole block. */
static void add_barrier(struct generator *generator, uint32_t warps) {
    uint32_t threads = (uint32_t)__builtin_popcount(warps) * RT_WARP_LANES;
    uint32_t argument =
        (uint32_t)(rt_pack(warps, RT_BARRIER_ID) | rt_pack(threads, RT_BARRIER_THREADS));
    uint32_t site = ACCESS_SITES + random_below(PROGRAM_BARRIER_SITES);
    warps = warps ? warps : (1U << generator->warps) - 1;
    FOR_EACH_BIT (warp, warps) {
        site = one_in(12) ? ACCESS_SITES + random_below(PROGRAM_BARRIER_SITES) : site;
        arrive(generator, warp,
               (struct warp_event){RT_EVENT_BARRIER, site, generator->live[warp], argument});
    }
    struct step *join = add_step(generator, STEP_JOIN, 0);
    FOR_EACH_BIT (warp, warps)
        join->joined[warp] = generator->all[warp];
}

static void add_exit(struct generator *generator, uint32_t warp, uint32_t lanes) {
    generator->live[warp] &= ~lanes;
    add_step(generator, STEP_EVENT, warp)->event =
        (struct warp_event){.kind = RT_EVENT_EXIT, .lanes = lanes, .last = !generator->live[warp]};
}

static void add_copy_events(struct generator *generator, uint32_t warp) {
    uint32_t live = generator->live[warp];
    for (uint32_t count = random_below(4); count > 0; count--) {
        bool commits = count % 2 == 0;
        add_step(generator, STEP_EVENT, warp)->event = (struct warp_event){
            commits ? RT_EVENT_COMMIT_COPIES : RT_EVENT_AWAIT_COPIES, 0,
            one_in(4) ? random_subset(live) : live, commits ? 0 : random_below(3) / 2};
    }
}

static void add_block(struct generator *generator) {
    uint32_t running = 0;
    for (uint32_t thread = 0; thread < generator->program->threads; thread++) {
        generator->live[thread / 32] = generator->all[thread / 32] |= 1U << thread % 32;
        running |= 1U << thread / 32;
    }
    if (generator->block == 0 && generator->program->shared_bytes)
        add_step(generator, STEP_EVENT, 0)->event = (struct warp_event){
            RT_EVENT_DYNAMIC_SHARED, 0, generator->all[0], generator->program->shared_bytes};
    for (uint32_t steps = 1 + random_below(24); running && steps > 0; steps--) {
        uint32_t warp = random_below(generator->warps);
        uint32_t choice = random_below(16);
        if (!(running >> warp & 1))
            continue;
        add_copy_events(generator, warp);
        if (choice < 8)
            add_loop(generator, warp, random_subset(generator->live[warp]));
        else if (choice < 11)
            add_syncwarp(generator, warp);
        else if (choice < 15)
            add_barrier(generator, choice < 13 ? 0 : (random_below(16) & running) | 1U << warp);
        else
            add_exit(generator, warp, random_subset(generator->live[warp]));
        running &= ~((uint32_t)!generator->live[warp] << warp);
    }
    FOR_EACH_BIT (warp, running)
        add_exit(generator, warp, generator->live[warp]);
}

void generate_program(struct program *program) {
    static const uint32_t sizes[] = {1, 7, 32, 33, 64, 64, 100, 128};
    program->blocks = 1 + random_below(PROGRAM_BLOCKS);
    program->threads = sizes[random_below(sizeof sizes / sizeof *sizes)];
    program->shared_bytes = one_in(2) ? 0 : PROGRAM_BYTES - 64 * random_below(16);
    program->steps.count = 0;
    bool has_copies = one_in(2);
    for (size_t i = 0; i < PROGRAM_SITES; i++) {
        if (i >= ACCESS_SITES)
            program->sites[i] = (struct program_site){RT_OP_BARRIER, .line = 1 + random_below(3)};
        else
            program->sites[i] =
                i > 0 && one_in(3) ? program->sites[i - 1] : random_access_site(has_copies);
    }
    for (uint32_t block = 0; block < program->blocks; block++)
        add_block(&(struct generator){program, block, (program->threads + 31) / 32});
}
