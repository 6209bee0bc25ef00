/* The rules between launches that the random hosts do not reach, on small simulated traces. */
#include "tests/support/simulated_host.h"
#include "tests/support/unit.h"

enum {
    DATA = 0,
    FLAG = 64,
    SIZE = 128,
    ROUNDS = 2000,
};

static struct simulated_host host;

static void put(struct rt_record record) {
    write_simulated_record(host.writer, record);
}

static void allocate(uint64_t offset, uint64_t stream) {
    put((struct rt_record){RT_RECORD_ALLOCATION,
                           .allocation = {PROGRAM_GLOBAL_BASE + offset, SIZE, RT_MEMORY_DEVICE, 0,
                                          RT_ALLOCATION_BLANK, stream}});
}

static void release(uint64_t offset, uint64_t stream) {
    put((struct rt_record){RT_RECORD_FREE, .free = {PROGRAM_GLOBAL_BASE + offset, 0, stream}});
}

static void begin(void **directory) {
    host = (struct simulated_host){begin_simulation(*directory)};
    put((struct rt_record){RT_RECORD_CONTEXT, .context = {1}});
    allocate(0, 0);
}

static struct simulated_work kernel(uint64_t stream, enum rt_operation operation, uint64_t offset) {
    return (struct simulated_work){1, stream, {0}, offset, 1, operation, true};
}

static void launch(uint64_t stream, enum rt_operation operation, uint64_t offset) {
    simulate_work(&host, kernel(stream, operation, offset));
}

/* `classes` has a bit for each that must be found. */
static void expect(void **directory, uint32_t classes, uint32_t gaps) {
    struct results *results = analyze_simulation(*directory, host.writer, 1);
    struct findings all = all_findings(results);
    uint32_t found_classes = 0;
    uint32_t found_gaps = 0;
    FOR_EACH (finding, all.list)
        found_classes |= 1U << finding->key.class_id;
    FOR_EACH (each, results->recording->processes.items[0]->launches)
        found_gaps |= result_of(results, each)->has_failed ? 0 : result_of(results, each)->gaps;
    findings_release(&all);
    end_simulation(results);
    assert_int_equal(found_classes, classes);
    assert_int_equal(found_gaps, gaps);
}

static void a_flag_between_streams_puts_their_order_in_doubt(void **directory) {
    for (int waits = 0; waits < 2; waits++) {
        begin(directory);
        struct simulated_work flag = kernel(1, RT_OP_STORE, FLAG);
        flag.scope = RT_SCOPE_DEVICE;
        launch(1, RT_OP_STORE, DATA);
        simulate_work(&host, flag);
        flag.stream = 2;
        flag.operation = RT_OP_LOAD;
        if (waits)
            simulate_work(&host, flag);
        launch(2, RT_OP_LOAD, DATA);
        expect(directory, waits ? 0 : 1U << CLASS_RACE, waits ? GAP_UNSEEN_ORDER : 0);
    }
}

static void a_flag_for_the_host_puts_later_work_in_doubt(void **directory) {
    for (uint64_t graph_launch = 0; graph_launch < 2; graph_launch++) {
        begin(directory);
        put((struct rt_record){RT_RECORD_ALLOCATION,
                               .allocation = {PROGRAM_GLOBAL_BASE + SIZE, SIZE, RT_MEMORY_HOST}});
        struct simulated_work work = kernel(1, RT_OP_STORE, DATA);
        work.graph = (struct rt_graph_place){graph_launch, graph_launch};
        simulate_work(&host, work);
        work.offset = SIZE;
        work.scope = RT_SCOPE_SYSTEM;
        work.graph.node += graph_launch;
        simulate_work(&host, work);
        if (graph_launch) {
            put((struct rt_record){RT_RECORD_GRAPH_EDGE, .graph_edge = {1, 1, 2}});
            put((struct rt_record){RT_RECORD_GRAPH_LAUNCH, .graph_launch = {1, 1, 1, 1}});
        }
        launch(2, RT_OP_LOAD, DATA);
        expect(directory, 0, GAP_UNSEEN_ORDER);
    }
}

static void an_unseen_wait_before_both_excuses_nothing(void **directory) {
    for (int is_between = 0; is_between < 2; is_between++) {
        begin(directory);
        for (int i = 0; i < 2; i++) {
            if (i == is_between)
                put((struct rt_record){RT_RECORD_UNSEEN, .unseen = {RT_UNSEEN_WAIT}});
            launch(1 + (uint64_t)i, RT_OP_STORE, DATA);
        }
        expect(directory, is_between ? 0 : 1U << CLASS_RACE, is_between ? GAP_UNSEEN_ORDER : 0);
    }
}

static void doubt_about_two_fills_is_not_clean(void **directory) {
    begin(directory);
    launch(1, RT_OP_STORE, FLAG);
    put((struct rt_record){RT_RECORD_LAUNCH, .launch = {++host.lines, 1, 1, 1, .grid = {1, 1, 1},
                                                        .block = {1, 1, 1}}});
    put((struct rt_record){RT_RECORD_LAUNCH_FAILED, .launch_failed = {host.lines}});
    for (uint64_t stream = 1; stream <= 2; stream++) {
        simulate_work(&host, (struct simulated_work){1, stream, {0}, DATA, 1, RT_OP_STORE});
        put((struct rt_record){RT_RECORD_UNSEEN, .unseen = {RT_UNSEEN_WAIT}});
    }
    expect(directory, 0, GAP_UNSEEN_COPY_ORDER);
}

static void a_prologue_races_only_with_what_may_still_run(void **directory) {
    static const struct {
        enum rt_operation first;
        uint16_t first_flags, second_flags;
        uint32_t classes, gaps;
    } rows[] = {
        {RT_OP_STORE, 0, RT_SITE_BEFORE_WAIT, 1U << CLASS_RACE, 0},
        {RT_OP_STORE, 0, RT_SITE_MAYBE_BEFORE_WAIT, 0, GAP_EARLY_LAUNCH},
        {RT_OP_STORE, 0, 0, 0, 0},
        {RT_OP_LOAD, 0, RT_SITE_BEFORE_WAIT, 0, 0},
        {RT_OP_LOAD, RT_SITE_AFTER_TRIGGER, RT_SITE_BEFORE_WAIT, 1U << CLASS_RACE, 0},
        {RT_OP_LOAD, RT_SITE_MAYBE_AFTER_TRIGGER, RT_SITE_BEFORE_WAIT, 0, GAP_EARLY_LAUNCH},
        {RT_OP_LOAD, RT_SITE_MAYBE_AFTER_TRIGGER, 0, 0, 0},
        {RT_OP_STORE, RT_SITE_MAYBE_AFTER_TRIGGER, RT_SITE_BEFORE_WAIT, 1U << CLASS_RACE, 0},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        begin(directory);
        launch(1, RT_OP_STORE, DATA);
        struct simulated_work work = kernel(1, rows[i].first, DATA);
        work.site_flags = rows[i].first_flags;
        simulate_work(&host, work);
        work.operation = RT_OP_STORE;
        work.site_flags = rows[i].second_flags;
        work.launch_flags = RT_LAUNCH_EARLY;
        simulate_work(&host, work);
        expect(directory, rows[i].classes, rows[i].gaps);
    }
}

static void a_pool_orders_the_users_of_an_address(void **directory) {
    begin(directory);
    for (uint64_t stream = 1; stream <= 2; stream++) {
        allocate(SIZE, stream);
        launch(stream, RT_OP_STORE, SIZE);
        release(SIZE, stream);
    }
    expect(directory, 0, 0);
}

static void what_may_have_been_written_is_not_called_unwritten(void **directory) {
    begin(directory);
    launch(1, RT_OP_LOAD, DATA);
    expect(directory, 1U << CLASS_UNINIT, 0);

    begin(directory);
    struct simulated_work hidden = kernel(1, RT_OP_STORE, FLAG);
    hidden.unrecorded = RT_UNRECORDED_BULK_COPY;
    simulate_work(&host, hidden);
    launch(1, RT_OP_LOAD, DATA);
    expect(directory, 0, RT_UNRECORDED_BULK_COPY);

    for (uint64_t offset = 0; offset <= SIZE; offset += SIZE) {
        for (uint64_t kind = RT_UNSEEN_WRITES; kind <= RT_UNSEEN_WRITER; kind++) {
            begin(directory);
            put((struct rt_record){RT_RECORD_UNSEEN, .unseen = {kind}});
            allocate(SIZE, 0);
            launch(1, RT_OP_LOAD, offset);
            expect(directory, offset && kind == RT_UNSEEN_WRITES ? 1U << CLASS_UNINIT : 0, 0);
        }
    }

    begin(directory);
    put((struct rt_record){RT_RECORD_FAILURE, .failure = {"a kernel could not be patched"}});
    launch(1, RT_OP_LOAD, DATA);
    expect(directory, 0, 0);

    begin(directory);
    launch(1, RT_OP_LOAD, DATA);
    launch(2, RT_OP_STORE, DATA);
    expect(directory, 1U << CLASS_RACE, 0);
}

static void memory_is_blank_again_when_it_is_allocated_again(void **directory) {
    begin(directory);
    launch(1, RT_OP_STORE, DATA);
    release(0, 0);
    allocate(0, 0);
    launch(2, RT_OP_LOAD, DATA);
    expect(directory, 1U << CLASS_UNINIT, 0);
}

static void only_mapped_pages_are_out_of_bounds(void **directory) {
    for (int has_neighbour = 0; has_neighbour < 2; has_neighbour++) {
        begin(directory);
        if (has_neighbour)
            allocate(SIZE, 0);
        release(0, 0);
        launch(1, RT_OP_STORE, DATA);
        expect(directory, has_neighbour ? 1U << CLASS_BOUNDS : 0, 0);
    }
}

static void nothing_is_certain_without_all_calls(void **directory) {
    begin(directory);
    put((struct rt_record){RT_RECORD_PROCESS, .process.kinds = 0});
    launch(1, RT_OP_LOAD, FLAG);
    launch(1, RT_OP_STORE, SIZE);
    launch(2, RT_OP_STORE, SIZE);
    expect(directory, 0, GAP_UNSEEN_ORDER);
}

static void races_count_once_however_far_apart_in_a_long_run(void **directory) {
    begin(directory);
    struct simulated_work fill = {1, 3, {0}, DATA, 1, RT_OP_STORE};
    simulate_work(&host, fill);
    fill.offset = FLAG;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        for (fill.stream = 1; fill.stream <= 2; fill.stream++)
            simulate_work(&host, fill);
        for (uint64_t stream = 1; stream <= 2; stream++)
            put((struct rt_record){RT_RECORD_SYNC, .sync = {1, stream}});
    }
    launch(1, RT_OP_STORE, DATA);
    struct results *results = analyze_simulation(*directory, host.writer, 1);
    struct findings all = all_findings(results);
    assert_int_equal(all.list.count, ROUNDS + 1);
    FOR_EACH (finding, all.list)
        assert_int_equal(finding->occurrences, 1);
    findings_release(&all);
    end_simulation(results);
}

static void leave_out(uint64_t stream) {
    put((struct rt_record){RT_RECORD_LAUNCH,
                           .launch = {++host.lines, 0, 1, stream, .omission = RT_OMITTED_BY_NAME}});
}

static void a_launch_that_is_left_out_may_wait_for_another_stream(void **directory) {
    for (int is_awaited = 0; is_awaited < 2; is_awaited++) {
        begin(directory);
        leave_out(2);
        if (is_awaited)
            put((struct rt_record){RT_RECORD_SYNC, .sync = {1, 2}});
        launch(1, RT_OP_STORE, DATA);
        launch(2, RT_OP_STORE, DATA);
        expect(directory, is_awaited ? 1U << CLASS_RACE : 0, is_awaited ? 0 : GAP_UNSEEN_ORDER);
    }
}

static void a_launch_that_is_left_out_orders_and_writes(void **directory) {
    begin(directory);
    put((struct rt_record){RT_RECORD_STREAM, .stream = {3, RT_STREAM_LEGACY}});
    launch(1, RT_OP_STORE, DATA);
    leave_out(3);
    launch(2, RT_OP_STORE, DATA);
    launch(2, RT_OP_LOAD, FLAG);
    expect(directory, 0, 0);
}

/* Of the last kernel. */
static void describe_kernel(const char *name, uint64_t flags, uint64_t unrecorded) {
    put((struct rt_record){RT_RECORD_KERNEL,
                           .kernel = {host.lines, name, .unrecorded = unrecorded, .flags = flags}});
}

static void a_dependent_launch_passes_its_early_start_on(void **directory) {
    enum {
        WAITS = RT_KERNEL_HAS_GRID_FLAGS | RT_KERNEL_WAITS,
        MAYBE = WAITS | RT_KERNEL_TRIGGERS | RT_KERNEL_MAY_TRIGGER_BEFORE_WAIT,
    };
    static const struct {
        uint32_t kernel_flags, launch_flags, classes, gaps;
    } rows[] = {
        {0, RT_LAUNCH_EARLY, 0, 0},
        {WAITS | RT_KERNEL_TRIGGERS, RT_LAUNCH_EARLY, 0, 0},
        {MAYBE, RT_LAUNCH_EARLY, 0, GAP_EARLY_LAUNCH},
        {MAYBE | RT_KERNEL_TRIGGERS_BEFORE_WAIT, RT_LAUNCH_EARLY, 1U << CLASS_RACE, 0},
        {MAYBE | RT_KERNEL_TRIGGERS_BEFORE_WAIT, 0, 0, 0},
        {RT_KERNEL_HAS_GRID_FLAGS, RT_LAUNCH_EARLY, 1U << CLASS_RACE, 0},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        begin(directory);
        launch(1, RT_OP_STORE, DATA);
        struct simulated_work work = kernel(1, RT_OP_STORE, FLAG);
        work.launch_flags = rows[i].launch_flags;
        simulate_work(&host, work);
        describe_kernel("middle", rows[i].kernel_flags, 0);
        work = kernel(1, RT_OP_LOAD, DATA);
        work.launch_flags = RT_LAUNCH_EARLY;
        work.site_flags = RT_SITE_BEFORE_WAIT;
        simulate_work(&host, work);
        expect(directory, rows[i].classes, rows[i].gaps);
    }
}

/* A kernel that copies through a map of rows of 16 bytes, 32 apart, from the start of DATA. */
static void launch_with_tensor(const char *name, enum rt_tensor_action action, uint64_t rows) {
    struct simulated_work work = kernel(2, RT_OP_STORE, SIZE - 4);
    work.unrecorded = RT_UNRECORDED_BULK_COPY;
    simulate_work(&host, work);
    describe_kernel(name, 0, work.unrecorded);
    put((struct rt_record){RT_RECORD_TENSOR_USE, .tensor_use = {host.lines, 0, action, 1}});
    put((struct rt_record){RT_RECORD_TENSOR_MAP,
                           .tensor_map = {host.lines, PROGRAM_GLOBAL_BASE, 4, 2, .sizes = {4, rows},
                                          .strides = {4, 32}}});
    put((struct rt_record){RT_RECORD_TENSOR_ARGUMENT,
                           .tensor_argument = {host.lines, 1, host.lines}});
}

static void a_tensor_is_its_rows_and_not_the_gaps(void **directory) {
    const uint32_t gap = RT_UNRECORDED_BULK_COPY;
    for (int is_gap = 0; is_gap < 2; is_gap++) {
        uint64_t offset = is_gap ? 16 : 32;
        begin(directory);
        launch(1, RT_OP_STORE, offset);
        launch_with_tensor("nvjet_product", RT_TENSOR_STORE, 2);
        expect(directory, is_gap ? 0 : 1U << CLASS_RACE, gap);

        begin(directory);
        launch(1, RT_OP_STORE, offset);
        launch_with_tensor("users_own", RT_TENSOR_STORE, 2);
        expect(directory, 0, gap | (is_gap ? 0 : GAP_UNSURE_EXTENT));

        begin(directory);
        launch_with_tensor("nvjet_product", RT_TENSOR_STORE, 2);
        launch(2, RT_OP_LOAD, offset);
        expect(directory, is_gap ? 1U << CLASS_UNINIT : 0, gap);
    }
    begin(directory);
    launch_with_tensor("nvjet_product", RT_TENSOR_LOAD, 2);
    expect(directory, 1U << CLASS_UNINIT, gap);

    begin(directory);
    launch_with_tensor("nvjet_product", RT_TENSOR_STORE, SIZE / 32 + 1);
    expect(directory, 1U << CLASS_BOUNDS, gap);
}

static void an_indexed_constant_races_surely_only_with_a_write_of_all(void **directory) {
    for (uint64_t words = 1; words <= 2; words++) {
        begin(directory);
        launch(1, RT_OP_STORE, FLAG);
        put((struct rt_record){
            RT_RECORD_CONSTANT_READ,
            .constant_read = {host.lines, 0, PROGRAM_GLOBAL_BASE, 8, RT_CONSTANT_INDEXED}});
        simulate_work(&host, (struct simulated_work){1, 2, {0}, DATA, words, RT_OP_STORE});
        expect(directory, words == 2 ? 1U << CLASS_RACE : 0, words == 2 ? 0 : GAP_UNSURE_EXTENT);
    }
}

/* Each letter of `runs` is a run of that node. The outer loop holds an inner one with the parallel
 * kernels a and b, then the bodies of t and e, of which one runs, and then k. */
static void run_loops(void **directory, const char *runs, const char *writers, uint32_t classes) {
    enum {
        OUTER = 1,
        OUTER_END,
        INNER,
        INNER_END,
        THEN,
        THEN_END,
        ELSE,
        ELSE_END
    };
    const uint64_t body = RT_EDGE_BODY_HAS_KERNELS;
    const uint64_t loop = body | RT_EDGE_BODY_LOOPS;
    const struct rt_graph_edge edges[] = {
        {1, 0, OUTER, loop},
        {1, OUTER, INNER, loop, OUTER},
        {1, INNER, 'a', 0, INNER},
        {1, INNER, 'b', 0, INNER},
        {1, 'a', INNER_END, 0, OUTER},
        {1, 'b', INNER_END, 0, OUTER},
        {1, INNER_END, THEN, body, OUTER},
        {1, THEN, 't', 0, THEN},
        {1, 't', THEN_END, 0, OUTER},
        {1, THEN_END, ELSE, body, OUTER},
        {1, ELSE, 'e', 0, ELSE},
        {1, 'e', ELSE_END, 0, OUTER},
        {1, ELSE_END, 'k', 0, OUTER},
        {1, 'k', OUTER_END},
    };
    begin(directory);
    for (size_t i = 0; i < sizeof edges / sizeof *edges; i++)
        put((struct rt_record){RT_RECORD_GRAPH_EDGE, .graph_edge = edges[i]});
    put((struct rt_record){RT_RECORD_LAUNCH,
                           .launch = {++host.lines, 0, 1, 1, .flags = RT_LAUNCH_CONDITIONAL,
                                      .grid = {1, 1, 1}, .block = {1, 1, 1}, .graph = {1, 'k'}}});
    put((struct rt_record){RT_RECORD_GRAPH_LAUNCH, .graph_launch = {1, 1, 1, 1}});
    for (size_t i = 0; runs[i]; i++) {
        struct simulated_work work = kernel(1, RT_OP_STORE, writers[i] == 'w' ? DATA : 4 + 4 * i);
        work.graph = (struct rt_graph_place){1, (uint64_t)runs[i]};
        work.launch_flags = RT_LAUNCH_CONDITIONAL_RUN;
        simulate_work(&host, work);
    }
    expect(directory, classes, 0);
}

static void runs_in_nested_loops_race_only_within_one_iteration(void **directory) {
    run_loops(directory, "abbatkabek", "w.w.www.ww", 0);
    run_loops(directory, "tkektk", "wwwwww", 0);
    run_loops(directory, "abbatkabek", "..ww......", 1U << CLASS_RACE);
    run_loops(directory, "abbatkabek", "......ww..", 1U << CLASS_RACE);
}

static void a_wait_for_a_value_that_no_stream_has_written_is_in_doubt(void **directory) {
    begin(directory);
    put((struct rt_record){RT_RECORD_VALUE_WAIT,
                           .value_wait = {1, 2, PROGRAM_GLOBAL_BASE + FLAG, 4, 1}});
    launch(1, RT_OP_STORE, DATA);
    launch(2, RT_OP_STORE, DATA);
    expect(directory, 0, GAP_UNSEEN_ORDER);
}

static void an_exported_allocation_leaves_the_others_unwritten(void **directory) {
    for (uint64_t offset = 0; offset <= SIZE; offset += SIZE) {
        begin(directory);
        allocate(SIZE, 0);
        put((struct rt_record){RT_RECORD_UNSEEN,
                               .unseen = {RT_UNSEEN_WRITER, .address = PROGRAM_GLOBAL_BASE + 8}});
        launch(1, RT_OP_LOAD, offset);
        expect(directory, offset ? 1U << CLASS_UNINIT : 0, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(a_flag_between_streams_puts_their_order_in_doubt),
        TEST_IN_DIRECTORY(a_flag_for_the_host_puts_later_work_in_doubt),
        TEST_IN_DIRECTORY(an_unseen_wait_before_both_excuses_nothing),
        TEST_IN_DIRECTORY(doubt_about_two_fills_is_not_clean),
        TEST_IN_DIRECTORY(a_prologue_races_only_with_what_may_still_run),
        TEST_IN_DIRECTORY(a_pool_orders_the_users_of_an_address),
        TEST_IN_DIRECTORY(what_may_have_been_written_is_not_called_unwritten),
        TEST_IN_DIRECTORY(memory_is_blank_again_when_it_is_allocated_again),
        TEST_IN_DIRECTORY(only_mapped_pages_are_out_of_bounds),
        TEST_IN_DIRECTORY(nothing_is_certain_without_all_calls),
        TEST_IN_DIRECTORY(races_count_once_however_far_apart_in_a_long_run),
        TEST_IN_DIRECTORY(a_launch_that_is_left_out_may_wait_for_another_stream),
        TEST_IN_DIRECTORY(a_launch_that_is_left_out_orders_and_writes),
        TEST_IN_DIRECTORY(a_dependent_launch_passes_its_early_start_on),
        TEST_IN_DIRECTORY(a_tensor_is_its_rows_and_not_the_gaps),
        TEST_IN_DIRECTORY(an_indexed_constant_races_surely_only_with_a_write_of_all),
        TEST_IN_DIRECTORY(runs_in_nested_loops_race_only_within_one_iteration),
        TEST_IN_DIRECTORY(a_wait_for_a_value_that_no_stream_has_written_is_in_doubt),
        TEST_IN_DIRECTORY(an_exported_allocation_leaves_the_others_unwritten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
