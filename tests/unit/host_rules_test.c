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
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
