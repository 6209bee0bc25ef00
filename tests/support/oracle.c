#include "tests/support/oracle.h"

#include <string.h>

enum {
    THREADS = PROGRAM_WARPS * RT_WARP_LANES,
};

struct touch {
    uint32_t block, thread, time;
    const struct program_site *site;
    const struct step *step;
    bool is_pending; /* A copy that its thread has not waited for; that wait sets its time. */
    uint32_t commits;
};

struct byte_history {
    VECTOR(struct touch) touches;
};

struct oracle {
    const struct program *program;
    struct verdict *verdict;
    /* [b][t][u]: how many of thread u's joins thread t knows of. */
    uint32_t clocks[PROGRAM_BLOCKS][THREADS][THREADS];
    struct byte_history shared[PROGRAM_BLOCKS][PROGRAM_BYTES], global[PROGRAM_BYTES];
    uint32_t barrier_lines; /* Of those now at barrier 0. */
};

static bool writes(const struct program_site *site) {
    return site->flags & RT_ACCESS_WRITE;
}

static uint32_t party_of(const struct program_site *site) {
    return 2 * site->line + writes(site);
}

static enum severity severity_of(const struct program_site *a, const struct program_site *b,
                                 enum reach reach) {
    enum rt_scope narrower = a->scope < b->scope ? a->scope : b->scope;
    bool covered =
        narrower >= RT_SCOPE_DEVICE || (narrower == RT_SCOPE_BLOCK && reach != REACH_GRID);
    bool both_volatile =
        narrower == RT_SCOPE_SYSTEM && a->operation != RT_OP_ATOMIC && b->operation != RT_OP_ATOMIC;
    if (!writes(a) && !writes(b))
        return SEVERITY_NONE;
    if (both_volatile)
        return reach == REACH_WARP ? SEVERITY_WARNING : SEVERITY_INFO;
    if (covered)
        return SEVERITY_NONE;
    return reach == REACH_WARP ? SEVERITY_WARNING : SEVERITY_ERROR;
}

static void note(struct oracle *oracle, enum rt_space space, const uint32_t parties[2],
                 enum reach reach, enum severity severity, uint32_t block) {
    bool swap = parties[0] > parties[1];
    struct oracle_row *row = &oracle->verdict->rows[space][parties[swap]][parties[!swap]];
    if (severity > row->severities[reach])
        row->severities[reach] = severity;
    if (severity != SEVERITY_NONE && reach != REACH_GRID)
        row->blocks |= 1U << block;
}

static bool is_ordered(const struct oracle *oracle, const struct touch *past,
                       const struct touch *now) {
    return !past->is_pending && past->block == now->block &&
           (past->thread == now->thread ||
            past->time < oracle->clocks[now->block][now->thread][past->thread]);
}

static void touch_byte(struct oracle *oracle, struct touch now, uint64_t address) {
    bool shared = now.site->flags & RT_ACCESS_SHARED;
    struct byte_history *history = shared ? &oracle->shared[now.block][address]
                                          : &oracle->global[address - PROGRAM_GLOBAL_BASE];
    FOR_EACH (past, history->touches) {
        if (is_ordered(oracle, past, &now))
            continue;
        enum reach reach = past->block != now.block               ? REACH_GRID
                           : past->thread / 32 != now.thread / 32 ? REACH_BLOCK
                                                                  : REACH_WARP;
        enum severity severity = severity_of(past->site, now.site, reach);
        note(oracle, shared ? RT_SPACE_SHARED : RT_SPACE_GLOBAL,
             (const uint32_t[]){party_of(past->site), party_of(now.site)}, reach,
             severity && past->is_pending && past->step != now.step ? SEVERITY_ERROR : severity,
             now.block);
    }
    PUSH(history->touches) = now;
}

static void judge_shared_byte(struct oracle *oracle, const struct touch *now, uint64_t address) {
    uint32_t party = 1U << party_of(now->site);
    if (oracle->program->shared_bytes && address >= oracle->program->shared_bytes)
        oracle->verdict->strays |= party;
    bool is_written = false;
    FOR_EACH (past, oracle->shared[now->block][address].touches)
        is_written |= writes(past->site) && is_ordered(oracle, past, now);
    if (!is_written && (now->site->flags & RT_ACCESS_READ))
        oracle->verdict->not_written_before |= 1U << 2 * now->site->line;
}

static bool is_ever_written(const struct oracle *oracle, uint32_t block, uint64_t address) {
    FOR_EACH (touch, oracle->shared[block][address].touches)
        if (writes(touch->site))
            return true;
    return false;
}

/* It looks at the first word of each plain load. */
static void find_never_written(struct oracle *oracle, const struct step *step) {
    const struct program_site *site = &oracle->program->sites[step->access.site];
    if (site->flags != (RT_ACCESS_READ | RT_ACCESS_SHARED) || site->scope != RT_SCOPE_WEAK)
        return;
    FOR_EACH_BIT (lane, step->access.lanes) {
        bool is_excused = false;
        FOR_EACH_BIT (byte, site->byte_mask & 0xfU << __builtin_ctz(site->byte_mask)) {
            uint64_t address = step->access.addresses[lane] + byte;
            is_excused |= address >= oracle->program->shared_bytes ||
                          is_ever_written(oracle, step->block, address);
        }
        oracle->verdict->never_written |= (uint32_t)!is_excused << party_of(site);
    }
}

static void pass_copy_event(const struct oracle *oracle, const struct step *step,
                            struct byte_history *history) {
    FOR_EACH (touch, history->touches) {
        if (!touch->is_pending || touch->block != step->block || touch->thread / 32 != step->warp ||
            !(step->event.lanes >> touch->thread % 32 & 1))
            continue;
        touch->commits += step->event.kind == RT_EVENT_COMMIT_COPIES;
        touch->is_pending =
            step->event.kind == RT_EVENT_COMMIT_COPIES || touch->commits <= step->event.argument;
        touch->time = oracle->clocks[touch->block][touch->thread][touch->thread];
    }
}

static void run_event(struct oracle *oracle, const struct step *step) {
    const struct warp_event *event = &step->event;
    if (event->kind == RT_EVENT_BARRIER && event->argument == 0)
        oracle->barrier_lines |= 1U << oracle->program->sites[event->site].line;
    bool is_for_copies =
        event->kind == RT_EVENT_COMMIT_COPIES ||
        (event->kind == RT_EVENT_AWAIT_COPIES && event->argument < PROGRAM_MAX_GROUPS);
    for (size_t byte = 0; is_for_copies && byte < PROGRAM_BYTES; byte++) {
        pass_copy_event(oracle, step, &oracle->global[byte]);
        pass_copy_event(oracle, step, &oracle->shared[step->block][byte]);
    }
}

static void run_access(struct oracle *oracle, const struct step *step) {
    const struct program_site *site = &oracle->program->sites[step->access.site];
    FOR_EACH_BIT (lane, step->access.lanes) {
        uint32_t thread = step->warp * 32 + lane;
        struct touch touch = {step->block, thread, oracle->clocks[step->block][thread][thread],
                              site,        step,   site->operation == RT_OP_ASYNC_COPY};
        FOR_EACH_BIT (byte, site->flags & RT_ACCESS_SHARED ? step->access.byte_mask : 0)
            judge_shared_byte(oracle, &touch, step->access.addresses[lane] + byte);
        FOR_EACH_BIT (byte, step->access.byte_mask)
            touch_byte(oracle, touch, step->access.addresses[lane] + byte);
    }
}

static void run_join(struct oracle *oracle, const struct step *step) {
    uint32_t(*clocks)[THREADS] = oracle->clocks[step->block];
    uint32_t joined[THREADS] = {0};
    for (uint32_t thread = 0; thread < THREADS; thread++) {
        if (!(step->joined[thread / 32] >> thread % 32 & 1))
            continue;
        clocks[thread][thread]++;
        for (uint32_t other = 0; other < THREADS; other++)
            if (clocks[thread][other] > joined[other])
                joined[other] = clocks[thread][other];
    }
    for (uint32_t thread = 0; thread < THREADS; thread++)
        if (step->joined[thread / 32] >> thread % 32 & 1)
            memcpy(clocks[thread], joined, sizeof joined);
    FOR_EACH_BIT (a, oracle->barrier_lines)
        FOR_EACH_BIT (b, oracle->barrier_lines & ((1U << a) - 1))
            note(oracle, RT_SPACE_NONE, (const uint32_t[]){2 * a, 2 * b}, REACH_BLOCK,
                 SEVERITY_ERROR, step->block);
    oracle->barrier_lines = 0;
}

void oracle_judge(const struct program *program, struct verdict *verdict) {
    struct oracle *oracle = zeroed(1, sizeof *oracle);
    oracle->program = program;
    oracle->verdict = memset(verdict, 0, sizeof *verdict);
    FOR_EACH (step, program->steps) {
        if (step->kind == STEP_ACCESS)
            run_access(oracle, step);
        else if (step->kind == STEP_JOIN)
            run_join(oracle, step);
        else
            run_event(oracle, step);
    }
    FOR_EACH (step, program->steps)
        if (step->kind == STEP_ACCESS)
            find_never_written(oracle, step);
    for (size_t byte = 0; byte < PROGRAM_BYTES; byte++) {
        free(oracle->global[byte].touches.items);
        for (size_t block = 0; block < PROGRAM_BLOCKS; block++)
            free(oracle->shared[block][byte].touches.items);
    }
    free(oracle);
}

bool oracle_confirms(const struct program *program, enum rt_space space, uint64_t address,
                     uint32_t party, const struct side *side) {
    uint32_t lane = side->thread % 32;
    FOR_EACH (step, program->steps) {
        const struct warp_access *access = &step->access;
        uint64_t byte = address - access->addresses[lane];
        if (step->kind == STEP_ACCESS && step->block == side->block &&
            step->warp == side->thread / 32 && (access->lanes >> lane & 1) &&
            party_of(&program->sites[access->site]) == party &&
            !(access->flags & RT_ACCESS_SHARED) == (space == RT_SPACE_GLOBAL) && byte < 16 &&
            (access->byte_mask >> byte & 1))
            return true;
    }
    return false;
}
