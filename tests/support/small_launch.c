#include "tests/support/small_launch.h"

struct program small_program;

void begin(uint32_t blocks, uint32_t threads) {
    RELEASE(small_program.steps);
    small_program = (struct program){
        .blocks = blocks,
        .threads = threads,
        .sites = {
            [LOAD] = {RT_OP_LOAD, RT_SCOPE_WEAK, 1, 0xf, RT_ACCESS_READ},
            [OTHER_LOAD] = {RT_OP_LOAD, RT_SCOPE_WEAK, 2, 0xf, RT_ACCESS_READ},
            [STORE] = {RT_OP_STORE, RT_SCOPE_WEAK, 3, 0xf, RT_ACCESS_WRITE},
            [SAME_STORE] = {RT_OP_STORE, RT_SCOPE_WEAK, 4, 0xf,
                            RT_ACCESS_WRITE | RT_ACCESS_SAME_VALUE},
            [SWAP] = {RT_OP_COMPARE_AND_SWAP, RT_SCOPE_DEVICE, 5, 0xf,
                      RT_ACCESS_READ | RT_ACCESS_WRITE},
            [BARRIER] = {RT_OP_BARRIER, RT_SCOPE_WEAK, 6, 0, 0},
            [FLAG_LOAD] = {RT_OP_LOAD, RT_SCOPE_DEVICE, 7, 0xf, RT_ACCESS_READ},
            [FLAG_STORE] = {RT_OP_STORE, RT_SCOPE_DEVICE, 8, 0xf, RT_ACCESS_WRITE},
            [SHARED_LOAD] = {RT_OP_LOAD, RT_SCOPE_WEAK, 9, 0xf, RT_ACCESS_READ | RT_ACCESS_SHARED},
            [SHARED_STORE] = {RT_OP_STORE, RT_SCOPE_WEAK, 10, 0xf,
                              RT_ACCESS_WRITE | RT_ACCESS_SHARED},
            [BULK_STORE] = {RT_OP_ASYNC_COPY, RT_SCOPE_WEAK, 11, 0xf,
                            RT_ACCESS_WRITE | RT_ACCESS_SHARED, RT_SITE_TRANSFER},
        }};
}

void make_access(uint32_t warp, uint32_t lanes, enum site_name site, uint64_t address) {
    struct step step = {STEP_ACCESS, warp / PROGRAM_WARPS, warp % PROGRAM_WARPS,
                        .access = {site, lanes, 0xf, small_program.sites[site].flags}};
    for (size_t lane = 0; lane < RT_WARP_LANES; lane++)
        step.access.addresses[lane] = address;
    PUSH(small_program.steps) = step;
}

struct warp_access *access_row(uint32_t warp, enum site_name site, uint64_t address,
                               uint64_t lane_stride) {
    make_access(warp, UINT32_MAX, site, address);
    struct warp_access *access = &small_program.steps.items[small_program.steps.count - 1].access;
    for (uint64_t lane = 0; lane < RT_WARP_LANES; lane++)
        access->addresses[lane] += lane * lane_stride;
    return access;
}

void event(uint32_t warp, struct warp_event what) {
    PUSH(small_program.steps) =
        (struct step){STEP_EVENT, warp / PROGRAM_WARPS, warp % PROGRAM_WARPS, .event = what};
}

void exit_all_warps(void) {
    for (uint32_t block = 0; block < small_program.blocks; block++)
        for (uint32_t warp = 0; warp < small_program.threads / RT_WARP_LANES; warp++)
            event(block * PROGRAM_WARPS + warp,
                  (struct warp_event){RT_EVENT_EXIT, 0, UINT32_MAX, .last = true});
}

struct outcome run_after(void **directory, struct rt_writer *writer) {
    exit_all_warps();
    write_simulated_kernel(writer, &small_program, (struct rt_launch){1});
    write_simulated_events(writer, &small_program, 1, 0);
    struct results *results = analyze_simulation(*directory, writer, 1);
    const struct launch *launch = simulated_launch(results, 0);
    struct outcome outcome = {.rows = findings_of(results, launch)->list.count,
                              .gaps = result_of(results, launch)->gaps};
    if (outcome.rows) {
        const struct witness *witness = best_witness(findings_of(results, launch)->list.items);
        outcome.severity = witness->severity;
        outcome.kind = witness->kind;
        outcome.cause = witness->cause;
        outcome.address = witness->address;
        if (witness->explanation) {
            outcome.remedy = witness->explanation->remedy;
            outcome.is_removed = witness->explanation->outcome == OUTCOME_REMOVED;
        }
    }
    FOR_EACH (finding, findings_of(results, launch)->list)
        outcome.classes |= 1U << finding->key.class_id;
    end_simulation(results);
    return outcome;
}

struct outcome run(void **directory) {
    return run_after(directory, begin_simulation(*directory));
}
