/* Whose hazard or gap it is, on small simulated traces. */
#include "support/message.h"
#include "tests/support/simulated_tensors.h"
#include "tests/support/unit.h"

static void two_writes_of_cublas_are_the_callers_only_without_framework(void **directory) {
    for (int kind = 0; kind < 3; kind++) {
        start_torch(directory);
        ones(0, UNIT, 5);
        launch_warps(kind == 1 ? STACK(LINE(6), OPERATOR("6linear"), CUBLAS)
                               : STACK(MAIN(6), CUBLAS),
                     STORE, 0, 2, 1);
        if (kind == 2)
            put((struct rt_record){RT_RECORD_TENSOR_USE,
                                   .tensor_use = {1, BULK_STORE, RT_TENSOR_STORE}});
        expect(directory, RACE);
        assert_int_equal(found.owner, kind ? OWNER_LIBRARY : OWNER_CALLER);
    }
}

/* Without lines, each round of the loop has places of its own. Two blocks make the same updates,
 * and then one warp reads another's row. */
static void an_unrolled_loop_without_lines_has_one_cause_for_each_fix(void **directory) {
    static const enum site_name rounds[][2] = {{LOAD, STORE}, {OTHER_LOAD, FLAG_STORE}};
    for (int is_library = 0; is_library < 2; is_library++) {
        start_torch(directory);
        ones(0, UNIT, 5);
        begin(2, 64);
        small_program.sites[FLAG_STORE] = small_program.sites[STORE];
        small_program.sites[SAME_STORE] = small_program.sites[STORE];
        small_program.sites[FLAG_LOAD] = small_program.sites[LOAD];
        for (uint64_t i = 0; i < 8; i++)
            access_row(i / 4 ? PROGRAM_WARPS : 0, rounds[i / 2 % 2][i % 2], CELL + i / 2 % 2 * 128,
                       4);
        access_row(0, SAME_STORE, CELL + 256, 4);
        access_row(1, FLAG_LOAD, CELL + 256, 4);
        submit(is_library ? STACK(MAIN(6), CUBLAS) : STACK(MAIN(6)), 1, 2, 2);
        expect(directory, RACE);
        assert_int_equal(found.hazards, 5);
        assert_int_equal(found.groups, is_library ? 1 : 2);
    }
}

/* Each of three blocks passes a flag to the next. The second does not acquire. */
static void pass_flags(uint64_t stack) {
    uint64_t ticket = 0;
    begin(3, 32);
    make_access(0, 1, STORE, CELL);
    for (uint32_t block = 0; block < 2; block++) {
        uint32_t next = (block + 1) * PROGRAM_WARPS;
        uint64_t flag = CELL + 64 + UINT64_C(4) * block;
        event(block * PROGRAM_WARPS,
              (struct warp_event){RT_EVENT_PUBLISH, BARRIER, 1, RT_SCOPE_DEVICE, {++ticket}});
        make_access(block * PROGRAM_WARPS, 1, FLAG_STORE, flag);
        make_access(next, 1, FLAG_LOAD, flag);
        event(next, (struct warp_event){
                        RT_EVENT_OBSERVE, BARRIER, 1, block ? RT_SCOPE_DEVICE : 0, {++ticket}});
    }
    make_access(2 * PROGRAM_WARPS, 1, LOAD, CELL);
    submit(stack, 1, 3, 1);
}

static void a_closed_kernels_flags_are_not_the_callers(void **directory) {
    start_torch(directory);
    ones(0, UNIT, 5);
    pass_flags(STACK(MAIN(6), CUBLAS));
    expect(directory, RACE);
    assert_int_equal(found.owner, OWNER_LIBRARY);
}

static void a_buffer_from_a_librarys_allocator_is_the_callers(void **directory) {
    static const char *const entries[] = {"nppiFilterBox_8u_C1R_Ctx", "nppiMalloc_8u_C1",
                                          "nppsMalloc_32f", "ncclMemAlloc"};
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        struct rt_frame inner = {.function = "", .module = "libnppisu.so.13"};
        struct rt_frame entry = {.function = entries[i], .module = inner.module};
        start(directory, 0);
        allocate(0, STACK(MAIN(5), entry, inner));
        launch_warps(STACK(MAIN(6), inner), LOAD, 0, 1, 1);
        expect(directory, UNINIT);
        assert_int_equal(found.owner, i ? OWNER_CALLER : OWNER_LIBRARY);
    }
}

static void a_read_of_the_workspace_hides_no_read_of_the_callers_buffer(void **directory) {
    struct rt_frame library = CUBLAS;
    for (uint64_t first = 0; first < 2; first++) {
        start(directory, 0);
        allocate(0, STACK(MAIN(4), library));
        allocate(SEGMENT + UNIT, STACK(MAIN(5)));
        for (uint64_t turn = first; turn < first + 3; turn++)
            launch_warps(STACK(MAIN(6), library), LOAD, turn % 2 * (SEGMENT + UNIT), 1, 1);
        expect(directory, UNINIT);
        assert_int_equal(found.owner, OWNER_CALLER);
    }
}

/* Tail calls have removed the extension's own frames. */
static void a_kernel_belongs_to_the_module_of_its_stub(void **directory) {
    for (int is_users = 0; is_users < 2; is_users++) {
        struct rt_frame stub = {.function = "_Z20__device_stub__Z1kPfPf",
                                .module = is_users ? "ops.so" : "libtorch_cuda.so"};
        struct rt_frame runtime = {.function = "cudaLaunchKernel", .module = "libcudart.so.13"};
        start_torch(directory);
        ones(0, UNIT, 5);
        launch_warps(STACK(LINE(6), OPERATOR("6my_op"), stub, runtime), STORE, 0, 2, 1);
        expect(directory, RACE);
        assert_int_equal(found.owner, is_users ? OWNER_USER : OWNER_LIBRARY);
    }
}

enum callers_mistake {
    MISTAKE_NONE,
    MISTAKE_UNWRITTEN,
    MISTAKE_SIZE,
    MISTAKE_OVERLAP,
    MISTAKES,
};

/* The replay of the first warp stops at its second arrival. */
static void spoil_order(bool stops) {
    for (uint64_t i = 0; i < 2; i++)
        event(0, stops ? (struct warp_event){RT_EVENT_ARRIVE, BARRIER, UINT32_MAX, 1 | 64 << 8}
                       : (struct warp_event){RT_EVENT_OBSERVE, BARRIER, 1, 0, {2 - i}});
    event(0, (struct warp_event){RT_EVENT_COMMIT_MATRICES, BARRIER, UINT32_MAX});
}

static void a_closed_kernels_gap_hides_no_mistake_of_its_caller(void **directory) {
    static const uint64_t offsets[] = {[MISTAKE_SIZE] = SEGMENT, [MISTAKE_OVERLAP] = 128};
    for (unsigned variant = 0; variant < 2 * MISTAKES; variant++) {
        enum callers_mistake mistake = variant / 2;
        bool stops = variant % 2;
        start_torch(directory);
        (mistake == MISTAKE_UNWRITTEN ? empty : ones)(0, UNIT, 5);
        begin(2, 64);
        spoil_order(stops);
        access_row(0, LOAD, CELL + offsets[mistake], 4);
        access_row(PROGRAM_WARPS, STORE, CELL + 128, 4);
        submit(STACK(MAIN(6), CUBLAS), 1, 2, 2);
        bool is_found = mistake == MISTAKE_SIZE && !stops;
        expect(directory, is_found ? BOUNDS : 0);
        assert_int_equal(found.gaps, GAP_BROKEN_ORDER | (stops ? GAP_BARRIERS : 0));
        assert_int_equal(found.callers_gaps != 0, mistake && !is_found);
    }
}

static void the_gap_of_a_users_kernel_is_never_internal(void **directory) {
    start_torch(directory);
    begin(1, 64);
    spoil_order(false);
    submit(STACK(MAIN(6)), 1, 1, 2);
    expect(directory, 0);
    assert_int_equal(found.callers_gaps, GAP_BROKEN_ORDER);
}

static void fill_in_graphs(const char *function, uint64_t stream) {
    struct rt_frame graphs = PYTHON("/site-packages/torch/cuda/graphs.py", 1);
    graphs.function = function;
    launch_warps(STACK(LINE(6), graphs, OPERATOR("5fill_")), STORE, 0, 1, stream);
}

static void a_race_with_the_start_of_a_capture_is_pytorchs(void **directory) {
    for (int is_start = 0; is_start < 2; is_start++) {
        start_torch(directory);
        ones(0, UNIT, 5);
        fill_in_graphs(is_start ? "CUDAGraph.capture_begin" : "CUDAGraph.replay", 1);
        launch_warps(STACK(LINE(7), OPERATOR("5fill_")), STORE, 0, 1, 2);
        expect(directory, RACE);
        assert_int_equal(found.owner, is_start ? OWNER_LIBRARY : OWNER_CALLER);
    }
}

static void a_users_kernel_may_read_the_seed_of_a_capture(void **directory) {
    start_torch(directory);
    ones(0, UNIT, 5);
    fill_in_graphs("CUDAGraph.capture_begin", 2);
    use(RT_OP_LOAD, 0, 2);
    expect(directory, RACE);
    assert_int_equal(found.owner, OWNER_LIBRARY);
}

static void a_tensor_that_is_still_in_use_as_the_seed_is_the_callers(void **directory) {
    start_torch(directory);
    ones(0, UNIT, 4);
    launch_warps(STACK(LINE(5), OPERATOR("3sum")), LOAD, 0, 1, 2);
    drop(0);
    ones(0, UNIT, 6);
    fill_in_graphs("CUDAGraph.capture_begin", 1);
    expect(directory, RACE);
    assert_int_equal(found.owner, OWNER_CALLER);
}

/* Of a race in shared memory between two instructions of the toolkit's reduce.h. */
static enum owner owner_in_reduction(const char *writer) {
    const char *header = "/usr/local/cuda/include/cooperative_groups/details/reduce.h";
    struct locations locations;
    locations_init(&locations);
    add_frame(&locations, &(struct rt_frame){0, 0, "k", "k.cu", 6, "", ""});
    add_frame(&locations, &(struct rt_frame){0, 1, "reduce", header, 194, "", ""});
    add_frame(&locations, &(struct rt_frame){0, 1, writer, header, 415, "", ""});
    struct launch launch = {.kernel = &(struct kernel){.name = "k"}};
    struct finding finding = {{CLASS_RACE, RT_SPACE_SHARED, {{1}, {1, true}}}};
    finding.witnesses[REACH_BLOCK] =
        (struct witness){SEVERITY_ERROR, .launch = &launch, .explanation = &(struct explanation){0},
                         .sides = {{{1}, 2, .launch = &launch}, {{1, true}, 3, .launch = &launch}}};
    struct attribution attribution = attribute_hazard(&locations, &finding);
    free(attribution.library);
    locations_release(&locations);
    return attribution.owner;
}

static void the_result_of_a_reduction_is_the_users_to_order(void **state) {
    (void)state;
    assert_int_equal(owner_in_reduction("_ZZN18cooperative_groups4__v17details6reduceIiEEvv"),
                     OWNER_LIBRARY);
    assert_int_equal(owner_in_reduction("_ZZN18cooperative_groups4__v118reduce_store_asyncIiEEvv"),
                     OWNER_USER);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(two_writes_of_cublas_are_the_callers_only_without_framework),
        TEST_IN_DIRECTORY(a_closed_kernels_flags_are_not_the_callers),
        TEST_IN_DIRECTORY(a_buffer_from_a_librarys_allocator_is_the_callers),
        TEST_IN_DIRECTORY(a_read_of_the_workspace_hides_no_read_of_the_callers_buffer),
        TEST_IN_DIRECTORY(an_unrolled_loop_without_lines_has_one_cause_for_each_fix),
        TEST_IN_DIRECTORY(a_kernel_belongs_to_the_module_of_its_stub),
        TEST_IN_DIRECTORY(a_closed_kernels_gap_hides_no_mistake_of_its_caller),
        TEST_IN_DIRECTORY(the_gap_of_a_users_kernel_is_never_internal),
        TEST_IN_DIRECTORY(a_race_with_the_start_of_a_capture_is_pytorchs),
        TEST_IN_DIRECTORY(a_users_kernel_may_read_the_seed_of_a_capture),
        TEST_IN_DIRECTORY(a_tensor_that_is_still_in_use_as_the_seed_is_the_callers),
        cmocka_unit_test(the_result_of_a_reduction_is_the_users_to_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
