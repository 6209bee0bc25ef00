/* Allocations inside allocations, on small simulated traces. */
#include "tests/support/simulated_tensors.h"
#include "tests/support/unit.h"

static void launch_binary(uint64_t stack, enum site_name site, uint64_t offset) {
    launch_warps(stack, site, offset, 1, 1);
}

static void a_tensor_ends_before_its_padding(void **directory) {
    for (uint64_t words = 25; words <= 26; words++) {
        start_torch(directory);
        ones(0, 98, 5);
        use(RT_OP_STORE, 0, words);
        expect(directory, words > 25 ? BOUNDS : 0);
    }
    assert_string_equal(found.variable, "tensor at train.py:5, 100 of 98");
}

static void what_was_never_handed_out_is_out_of_bounds(void **directory) {
    start_torch(directory);
    ones(0, UNIT, 5);
    use(RT_OP_LOAD, UNIT - 4, 2);
    expect(directory, BOUNDS);
    assert_string_equal(found.variable, "tensor at train.py:5, 512 of 512");
}

static void a_store_overruns_the_next_tensor_in_both_detectors(void **directory) {
    for (int has_clocks = 0; has_clocks < 2; has_clocks++) {
        start_torch(directory);
        ones(0, UNIT, 5);
        ones(UNIT, UNIT, 6);
        begin(2, 128);
        small_program.cluster = has_clocks ? 2 : 0;
        for (uint32_t warp = 0; warp < 5; warp++)
            access_row(warp, STORE, CELL + warp * UINT64_C(128), 4);
        if (has_clocks)
            make_access(0, 1, BULK_STORE, 0);
        struct outcome outcome = run_after(directory, host.writer);
        assert_int_equal(outcome.classes, BOUNDS);
        assert_string_equal(outcome.cause, CAUSE_OVERRUN);
    }
}

/* As Triton lays out a tile of 1024 floats: four warps make two stores of vectors each. */
static void a_last_tile_without_a_mask_overruns(void **directory) {
    start_torch(directory);
    empty(0, 4608, 5);
    ones(4608, 3584 + UNIT, 6);
    begin(2, 128);
    small_program.sites[FLAG_STORE] = small_program.sites[STORE];
    for (uint32_t i = 0; i < 16; i++)
        access_row(i / 8 * PROGRAM_WARPS + i % 4, i / 4 % 2 ? FLAG_STORE : STORE,
                   CELL + (uint64_t)i * UNIT, 16)
            ->byte_mask = 0xffff;
    assert_int_equal(run_after(directory, host.writer).classes, BOUNDS);
}

static void only_the_users_empty_array_starts_unwritten(void **directory) {
    static const char *const lines[] = {"a.sort()", "a = cupy.empty(64)"};
    for (int i = 0; i < 2; i++) {
        start(directory, 0);
        allocate(0, 0);
        struct rt_frame line = LINE(5);
        struct rt_frame function = PYTHON("/site-packages/cupy/_creation/basic.py", 1);
        line.text = lines[i];
        function.function = "empty";
        act(RT_ALLOCATOR_CUPY, RT_SUB_ALLOCATE, 0, 256, STACK(line, function));
        use(RT_OP_LOAD, 0, 32);
        expect(directory, i ? UNINIT : 0);
    }
    assert_string_equal(found.variable, "array at train.py:5, 0 of 256");
}

static void a_tensor_may_be_freed_after_a_launch_but_not_before(void **directory) {
    for (int is_late = 0; is_late < 2; is_late++) {
        start_torch(directory);
        ones(0, UNIT, 5);
        use(RT_OP_LOAD, 0, 32);
        drop(0);
        if (is_late)
            use(RT_OP_LOAD, 8, 1);
        expect(directory, is_late ? BOUNDS : 0);
    }
    assert_string_equal(found.variable, "freed tensor at train.py:5, 8 of 512");
}

static void a_graph_uses_what_its_capture_has_freed(void **directory) {
    start_torch(directory);
    empty(0, UNIT, 5);
    drop(0);
    simulate_work(&host, (struct simulated_work){1, 1, {1, 1}, 0, 32, RT_OP_LOAD, true});
    put((struct rt_record){RT_RECORD_GRAPH_LAUNCH, .graph_launch = {1, 1, 1, 1}});
    put((struct rt_record){RT_RECORD_SYNC, .sync = {1}});
    use(RT_OP_LOAD, 0, 32); /* Its result, of which the allocator need not know. */
    expect(directory, 0);
}

static void a_pinned_tensor_ends_before_its_allocation(void **directory) {
    for (uint64_t words = 1; words <= 2; words++) {
        start(directory, 0);
        act(RT_ALLOCATOR_TORCH_PINNED, RT_SUB_FOLLOWED, 0, 0, 0);
        allocate(0, STACK({.function = "CachingHostAllocator", .module = "libtorch.so"}));
        act(RT_ALLOCATOR_TORCH_PINNED, RT_SUB_ALLOCATE, 0, SEGMENT - UNIT, STACK(LINE(5)));
        use(RT_OP_STORE, SEGMENT - UNIT - 4, words);
        expect(directory, words > 1 ? BOUNDS : 0);
    }
    assert_string_equal(found.variable, "pinned tensor at train.py:5, 15872 of 15872");
}

static void only_the_users_empty_tensor_starts_unwritten(void **directory) {
    for (int maker = 0; maker < 5; maker++) {
        start_torch(directory);
        ones(0, UNIT, 5);
        fill(1, 0);
        drop(0);
        if (maker == 3)
            put((struct rt_record){RT_RECORD_UNSEEN,
                                   .unseen = {RT_UNSEEN_WRITER, .address = CELL}});
        if (maker == 3)
            fill(1, 0);
        act(RT_ALLOCATOR_TORCH, RT_SUB_ALLOCATE, 0, 256,
            maker == 0   ? STACK(LINE(6), INSTALLED, EMPTY, C10)
            : maker == 1 ? STACK(LINE(6), OPERATOR("4sort"), EMPTY, C10)
            : maker == 2 ? STACK(LINE(6), C10)
                         : STACK(INSTALLED, LINE(6), OPERATOR("9new_empty"), EMPTY, C10));
        use(RT_OP_LOAD, 0, 32);
        expect(directory, maker == 4 ? UNINIT : 0);
    }
    assert_string_equal(found.variable, "tensor at train.py:6, 0 of 256");
    assert_non_null(strstr(found.fix, "torch.zeros"));
}

static void other_kernels_are_held_to_less(void **directory) {
    for (int caller = 0; caller < 3; caller++) {
        for (int writes = 0; writes < 2; writes++) {
            start_torch(directory);
            ones(0, 100, 5);
            struct rt_frame code = {.module = caller ? "extension.so" : "libtorch_cuda.so"};
            launch_binary(caller == 1 ? STACK(LINE(6), INSTALLED, code) : STACK(LINE(6), code),
                          writes ? STORE : LOAD, 0);
            expect(directory, caller + writes >= 2 ? BOUNDS : 0);
        }
    }
}

static void duplicates_share_a_check_only_while_their_bounds_agree(void **directory) {
    start_torch(directory);
    uint64_t stack = STACK(LINE(6), {.module = "extension.so"});
    for (uint64_t round = 0; round < 10; round++) {
        empty(0, round == 7 ? 64 : 128 + 4 * round, 5);
        launch_binary(stack, STORE, 0);
        drop(0);
    }
    expect(directory, BOUNDS);
    assert_int_equal(found.occurrences, 1);
    assert_int_equal(found.reused, 8);
    assert_string_equal(found.variable, "tensor at train.py:5, 64 of 64");
}

static void a_freed_segment_takes_its_tensors_with_it(void **directory) {
    start_torch(directory);
    ones(0, 4, 5);
    put((struct rt_record){RT_RECORD_FREE, .free = {CELL}});
    allocate(0, STACK(MAIN(1)));
    use(RT_OP_STORE, 0, 32);
    expect(directory, 0);
}

static void an_overrun_is_not_named_after_what_lay_there(void **directory) {
    start_torch(directory);
    put((struct rt_record){RT_RECORD_FREE, .free = {CELL}});
    put((struct rt_record){
        RT_RECORD_ALLOCATION,
        .allocation = {CELL, 400, RT_MEMORY_DEVICE, STACK(MAIN(2)), RT_ALLOCATION_BLANK}});
    use(RT_OP_STORE, 400, 1);
    expect(directory, BOUNDS);
    assert_string_equal(found.variable, "allocation at main.cu:2, 400 of 400");
}

static void a_tensor_without_caching_has_its_name(void **directory) {
    start_torch(directory);
    ones(0, SEGMENT, 5);
    use(RT_OP_STORE, SEGMENT, 1);
    expect(directory, BOUNDS);
    assert_string_equal(found.variable, "tensor at train.py:5, 16384 of 16384");
}

static void a_pool_below_pytorch_may_have_other_users(void **directory) {
    start(directory, 0);
    act(RT_ALLOCATOR_TORCH, RT_SUB_FOLLOWED, 0, 0, 0);
    allocate(0, STACK(LINE(1), C10, {.module = "allocator.so"}));
    ones(0, 4, 5);
    use(RT_OP_STORE, UNIT, 32);
    drop(0);
    use(RT_OP_STORE, 0, 32);
    expect(directory, 0);
}

static void reuse_in_a_race_shows_which_call_is_missing(void **directory) {
    static const char *const causes[] = {"", CAUSE_REUSE, CAUSE_RECORD_STREAM};
    for (int kind = 0; kind < 3; kind++) {
        start_torch(directory);
        ones(0, UNIT, 5);
        fill(1, STACK(LINE(5)));
        put((struct rt_record){RT_RECORD_SYNC, .sync = {1}});
        fill(kind == 1 ? 1 : 2, STACK(LINE(6)));
        if (kind) {
            drop(0);
            empty(0, UNIT, 7);
        }
        fill(kind == 1 ? 2 : 1, STACK(LINE(8)));
        expect(directory, RACE);
        assert_string_equal(found.cause, causes[kind]);
        assert_int_equal(found.remedy, kind == 2 ? REMEDY_RECORD_STREAM : REMEDY_EVENT);
        assert_string_equal(found.variable, "tensor at train.py:5, 0 of 512");
    }
}

static void an_allocator_that_is_not_followed_leaves_a_gap(void **directory) {
    struct rt_frame rmm = {.function = "_ZN3rmm2mr20pool_memory_resource6expandEm", .module = "a"};
    struct rt_frame cupy = {.module = "memory.cpython-312-x86_64-linux-gnu.so"};
    for (enum rt_allocator each = RT_ALLOCATOR_NVTX; each < RT_ALLOCATOR_COUNT; each++) {
        for (int is_followed = 0; is_followed < 2; is_followed++) {
            start(directory, 0);
            allocate(0, each == RT_ALLOCATOR_NVTX    ? STACK(MAIN(1), rmm)
                        : each == RT_ALLOCATOR_TORCH ? STACK(LINE(1), C10)
                        : each == RT_ALLOCATOR_CUPY
                            ? STACK(LINE(1), cupy, {.module = "runtime.cpython-312.so"})
                            : STACK({.function = "CachingHostAllocator", .module = "libtorch.so"}));
            if (is_followed)
                act(each, each == RT_ALLOCATOR_NVTX ? RT_SUB_HEAP : RT_SUB_FOLLOWED, 0, SEGMENT, 0);
            if (is_followed)
                act(each, RT_SUB_ALLOCATE, 0, UNIT, 0);
            use(RT_OP_STORE, 0, 32);
            expect(directory, 0);
            assert_int_equal(found.gaps, is_followed ? 0 : GAP_ALLOCATOR);
        }
    }
}

static void a_region_of_nvtx_keeps_its_values_until_it_is_freed(void **directory) {
    for (int round = 0; round < 3; round++) {
        start(directory, 0);
        allocate(0, 0);
        fill(1, 0);
        act(RT_ALLOCATOR_NVTX, RT_SUB_HEAP, 0, SEGMENT, 0);
        act(RT_ALLOCATOR_NVTX, RT_SUB_ALLOCATE, 0, 128, 0);
        if (round) {
            act(RT_ALLOCATOR_NVTX, RT_SUB_FREE, 0, 0, 0);
            act(RT_ALLOCATOR_NVTX, RT_SUB_ALLOCATE, 0, 128, 0);
        }
        if (round == 2)
            act(RT_ALLOCATOR_NVTX, RT_SUB_WRITTEN, 0, 128, 0);
        use(RT_OP_LOAD, 0, 32);
        expect(directory, round == 1 ? UNINIT : 0);
    }
}

static void a_heap_of_nvtx_binds_libraries_too(void **directory) {
    static const struct {
        enum rt_sub_action action;
        uint32_t size, classes;
    } last[] = {{RT_SUB_ALLOCATE, 256, 0},
                {RT_SUB_ALLOCATE, 64, BOUNDS},
                {RT_SUB_FREE, 0, BOUNDS},
                {RT_SUB_HEAP, SEGMENT, BOUNDS},
                {RT_SUB_HEAP_END, SEGMENT, 0}};
    for (size_t i = 0; i < sizeof last / sizeof *last; i++) {
        start(directory, 0);
        allocate(0, 0);
        act(RT_ALLOCATOR_NVTX, RT_SUB_HEAP, 0, SEGMENT, 0);
        act(RT_ALLOCATOR_NVTX, RT_SUB_ALLOCATE, 0, 128, 0);
        act(RT_ALLOCATOR_NVTX, last[i].action, 0, last[i].size, 0);
        launch_binary(STACK(MAIN(2), {.module = "libcublas.so.13"}), STORE, 0);
        expect(directory, last[i].classes);
    }
}

static void leaks_are_the_users_and_only_on_request(void **directory) {
    for (uint64_t flags = 0; flags <= RT_PROCESS_CHECKS_LEAKS; flags++) {
        start(directory, flags);
        allocate(0, STACK(MAIN(1)));
        put((struct rt_record){RT_RECORD_FREE, .free = {CELL}});
        allocate(0, STACK(MAIN(3)));
        put((struct rt_record){RT_RECORD_FREE, .free = {CELL, .flags = RT_FREE_WITHOUT_WAIT}});
        allocate(0, STACK(MAIN(3)));
        allocate(SEGMENT, STACK(MAIN(4), {.module = "libcublas.so.13"}));
        allocate(UINT64_C(2) * SEGMENT, STACK(LINE(5), C10));
        ones(UINT64_C(2) * SEGMENT, UNIT, 5);
        act(RT_ALLOCATOR_NVTX, RT_SUB_ALLOCATE, 0, 64, STACK(MAIN(6)));
        act(RT_ALLOCATOR_NVTX, RT_SUB_ALLOCATE, 64, 32, STACK(MAIN(7)));
        act(RT_ALLOCATOR_NVTX, RT_SUB_FREE, 0, 0, 0);
        expect(directory, flags ? LEAK : 0);
    }
    assert_int_equal(found.occurrences, 3);
    assert_string_equal(found.variable, "suballocation at main.cu:7, 0 of 32");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(a_tensor_ends_before_its_padding),
        TEST_IN_DIRECTORY(what_was_never_handed_out_is_out_of_bounds),
        TEST_IN_DIRECTORY(a_store_overruns_the_next_tensor_in_both_detectors),
        TEST_IN_DIRECTORY(a_last_tile_without_a_mask_overruns),
        TEST_IN_DIRECTORY(only_the_users_empty_array_starts_unwritten),
        TEST_IN_DIRECTORY(a_tensor_may_be_freed_after_a_launch_but_not_before),
        TEST_IN_DIRECTORY(a_graph_uses_what_its_capture_has_freed),
        TEST_IN_DIRECTORY(a_pinned_tensor_ends_before_its_allocation),
        TEST_IN_DIRECTORY(only_the_users_empty_tensor_starts_unwritten),
        TEST_IN_DIRECTORY(other_kernels_are_held_to_less),
        TEST_IN_DIRECTORY(duplicates_share_a_check_only_while_their_bounds_agree),
        TEST_IN_DIRECTORY(a_freed_segment_takes_its_tensors_with_it),
        TEST_IN_DIRECTORY(an_overrun_is_not_named_after_what_lay_there),
        TEST_IN_DIRECTORY(a_tensor_without_caching_has_its_name),
        TEST_IN_DIRECTORY(a_pool_below_pytorch_may_have_other_users),
        TEST_IN_DIRECTORY(reuse_in_a_race_shows_which_call_is_missing),
        TEST_IN_DIRECTORY(an_allocator_that_is_not_followed_leaves_a_gap),
        TEST_IN_DIRECTORY(a_region_of_nvtx_keeps_its_values_until_it_is_freed),
        TEST_IN_DIRECTORY(a_heap_of_nvtx_binds_libraries_too),
        TEST_IN_DIRECTORY(leaks_are_the_users_and_only_on_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
