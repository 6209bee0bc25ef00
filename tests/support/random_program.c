#include "tests/support/random_program.h"

#include "tests/support/generator.h"
#include "tests/support/unit.h"

enum {
    MAX_WIDTH = 16,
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
    enum rt_scope scope = strong ? scopes[random_below(3)] : RT_SCOPE_WEAK;
    return (struct program_site){
        .operation = operation,
        .value = operation == RT_OP_STORE ? random_value() : 0,
        .scope = scope,
        .site_flags = random_use(operation, scope) |
                      (operation == RT_OP_LOAD && one_in(12) ? RT_SITE_DISCARDED : 0) |
                      (operation == RT_OP_ATOMIC && one_in(2) ? RT_SITE_NO_RESULT : 0),
        .line = 1 + random_below(PROGRAM_LINES),
        .byte_mask = masks[random_below(sizeof masks / sizeof *masks)],
        .flags = (uint8_t)(directions[operation] | (shared ? RT_ACCESS_SHARED : 0)),
    };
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
    uint32_t first = random_below(PROGRAM_ACCESS_SITES);
    uint32_t unroll = first + 1 < PROGRAM_ACCESS_SITES && one_in(3) ? 2 : 1;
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
        /* An empty wait keeps copies from folding, which would blur their order. */
        if (sites[site].operation == RT_OP_ASYNC_COPY)
            add_step(generator, STEP_EVENT, warp)->event =
                (struct warp_event){RT_EVENT_AWAIT_COPIES, 0, lanes, PROGRAM_MAX_GROUPS};
    }
}

static void add_block(struct generator *generator) {
    uint32_t running = (1U << generator->warps) - 1;
    begin_block(generator);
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
    program->steps.count = program->cluster = 0;
    bool has_copies = one_in(2);
    for (size_t i = 0; i < PROGRAM_SITES; i++) {
        if (i >= PROGRAM_ACCESS_SITES)
            program->sites[i] = (struct program_site){RT_OP_BARRIER, .line = 1 + random_below(3)};
        else
            program->sites[i] =
                i > 0 && one_in(3) ? program->sites[i - 1] : random_access_site(has_copies);
    }
    for (uint32_t block = 0; block < program->blocks; block++)
        add_block(&(struct generator){program, block, (program->threads + 31) / 32, add_loop});
}

void generate_equivalent_blocks(struct program *program) {
    generate_program(program);
    size_t count = 0;
    while (count < program->steps.count && program->steps.items[count].block == 0)
        count++;
    program->steps.count = count;
    program->blocks = PROGRAM_BLOCKS;
    for (size_t i = count; i < PROGRAM_BLOCKS * count; i++) {
        struct step step = program->steps.items[i % count];
        step.block = (uint32_t)(i / count);
        if (step.kind == STEP_ACCESS && one_in((uint32_t)count))
            step.access.addresses[random_below(RT_WARP_LANES)] = step.access.addresses[0];
        PUSH(program->steps) = step;
    }
}
