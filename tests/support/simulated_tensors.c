#include "tests/support/simulated_tensors.h"

#include "analyzer/database/causes.h"
#include "analyzer/explain/wording.h"
#include "tests/support/unit.h"

#include <stdio.h>

enum {
    FIRST_ID = 1 << 20, /* Of the frames and stacks here. */
};

struct simulated_host host;
struct found found;
static uint64_t last_id;

void put(struct rt_record record) {
    write_simulated_record(host.writer, record);
}

uint64_t stack_of(struct rt_frame *frames) {
    for (struct rt_frame *frame = frames; frame->module; frame++) {
        frame->caller = frame > frames ? last_id : 0;
        frame->id = ++last_id;
        put((struct rt_record){RT_RECORD_FRAME, .frame = *frame});
    }
    put((struct rt_record){RT_RECORD_STACK, .stack = {last_id, last_id}});
    return last_id;
}

void act(enum rt_allocator allocator, enum rt_sub_action action, uint64_t offset, uint64_t size,
         uint64_t stack) {
    uint64_t padding = allocator == RT_ALLOCATOR_NVTX ? 0 : -size % UNIT;
    put((struct rt_record){
        RT_RECORD_SUBALLOCATION,
        .suballocation = {allocator, action, CELL + offset, size, padding, stack}});
}

void allocate(uint64_t offset, uint64_t stack) {
    put((struct rt_record){
        RT_RECORD_ALLOCATION,
        .allocation = {CELL + offset, SEGMENT, RT_MEMORY_DEVICE, stack, RT_ALLOCATION_BLANK}});
}

void start(void **directory, uint64_t flags) {
    host = (struct simulated_host){begin_simulation(*directory)};
    last_id = FIRST_ID;
    put((struct rt_record){RT_RECORD_PROCESS, .process = {.kinds = UINT64_MAX, .flags = flags}});
    put((struct rt_record){RT_RECORD_CONTEXT, .context = {1}});
}

void start_torch(void **directory) {
    start(directory, 0);
    act(RT_ALLOCATOR_TORCH, RT_SUB_FOLLOWED, 0, 0, 0);
    allocate(0, STACK(LINE(1), EMPTY, C10));
}

void empty(uint64_t offset, uint64_t size, uint64_t line) {
    act(RT_ALLOCATOR_TORCH, RT_SUB_ALLOCATE, offset, size, STACK(LINE(line), EMPTY, C10));
}

void ones(uint64_t offset, uint64_t size, uint64_t line) {
    act(RT_ALLOCATOR_TORCH, RT_SUB_ALLOCATE, offset, size,
        STACK(LINE(line), OPERATOR("4ones"), EMPTY, C10));
}

void drop(uint64_t offset) {
    act(RT_ALLOCATOR_TORCH, RT_SUB_FREE, offset, 0, 0);
}

void use(enum rt_operation operation, uint64_t offset, uint64_t words) {
    simulate_work(&host, (struct simulated_work){1, 1, {0}, offset, words, operation, true});
}

void fill(uint64_t stream, uint64_t stack) {
    put((struct rt_record){RT_RECORD_TRANSFER,
                           .transfer = {1, stream, stack, 0, UNIT, 1, .target = CELL}});
}

void submit(uint64_t stack, uint64_t stream, uint64_t blocks, uint64_t warps) {
    for (size_t i = 0; i < PROGRAM_SITES; i++)
        small_program.sites[i].line = 0;
    exit_all_warps();
    struct rt_launch launch = {++host.lines,      1, 1, stream, stack, 0, {blocks, 1, 1},
                               {32 * warps, 1, 1}};
    if (launch.id == 1)
        write_simulated_kernel(host.writer, &small_program, launch);
    else
        put((struct rt_record){RT_RECORD_LAUNCH, .launch = launch});
    write_simulated_events(host.writer, &small_program, host.lines, 0);
}

void launch_warps(uint64_t stack, enum site_name site, uint64_t offset, uint32_t warps,
                  uint64_t stream) {
    begin(1, 32 * warps);
    for (uint32_t warp = 0; warp < warps; warp++)
        access_row(warp, site, CELL + offset, 4);
    submit(stack, stream, 1, warps);
}

void expect(void **directory, uint32_t classes) {
    struct results *results = analyze_simulation(*directory, host.writer, 1);
    struct findings all = all_findings(results);
    found = (struct found){0};
    VECTOR(struct grouped_hazard) hazards = {0};
    FOR_EACH (finding, all.list) {
        const struct witness *witness = best_witness(finding);
        struct variable variable = find_variable(&results->locations, witness, &finding->key);
        snprintf(found.variable, sizeof found.variable, "%s, %d of %d", variable.name,
                 (int)(witness->address - variable.address), (int)variable.size);
        free(variable.name);
        found.fix = fix_in_users_language(&results->locations, finding);
        struct attribution attribution = attribute_hazard(&results->locations, finding);
        found.owner = attribution.owner;
        free(attribution.library);
        variable.name = NULL;
        PUSH(hazards) = (struct grouped_hazard){finding, attribution.owner, variable};
        found.classes |= 1U << finding->key.class_id;
        found.occurrences += finding->occurrences;
        found.cause = witness->cause ? witness->cause : "";
        found.remedy = witness->explanation ? witness->explanation->remedy : REMEDY_COUNT;
    }
    find_causes(&results->locations, hazards.items, hazards.count);
    for (; found.hazards < hazards.count; found.hazards++)
        found.groups += hazards.items[found.hazards].cause == found.hazards;
    RELEASE(hazards);
    FOR_EACH (launch, results->recording->processes.items[0]->launches) {
        found.gaps |= result_of(results, launch)->gaps;
        found.callers_gaps |= result_of(results, launch)->gaps & ~internal_gaps(results, launch);
        found.reused += result_of(results, launch)->reuses_check;
    }
    findings_release(&all);
    end_simulation(results);
    assert_int_equal(found.classes, classes);
}
