/* Whose hazard or gap it is, on small simulated traces. */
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

static void a_race_with_the_start_of_a_capture_is_pytorchs(void **directory) {
    struct rt_frame graphs = PYTHON("/site-packages/torch/cuda/graphs.py", 1);
    for (int is_start = 0; is_start < 2; is_start++) {
        graphs.function = is_start ? "CUDAGraph.capture_begin" : "CUDAGraph.replay";
        start_torch(directory);
        ones(0, UNIT, 5);
        launch_warps(STACK(LINE(6), graphs, OPERATOR("5fill_")), STORE, 0, 1, 1);
        launch_warps(STACK(LINE(7), OPERATOR("5fill_")), STORE, 0, 1, 2);
        expect(directory, RACE);
        assert_int_equal(found.owner, is_start ? OWNER_LIBRARY : OWNER_CALLER);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(two_writes_of_cublas_are_the_callers_only_without_framework),
        TEST_IN_DIRECTORY(a_closed_kernels_flags_are_not_the_callers),
        TEST_IN_DIRECTORY(a_closed_kernels_gap_hides_no_mistake_of_its_caller),
        TEST_IN_DIRECTORY(the_gap_of_a_users_kernel_is_never_internal),
        TEST_IN_DIRECTORY(a_race_with_the_start_of_a_capture_is_pytorchs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
