/* Races between the host's own accesses and outstanding work, on small simulated traces. */
#include "tests/support/simulated_host.h"
#include "tests/support/unit.h"

enum {
    DATA = 0,
    FLAG = 64,
    SIZE = 128,
    HOST_LINE = 900,
    READ = 0,
};

static struct simulated_host host;

static void put(struct rt_record record) {
    write_simulated_record(host.writer, record);
}

static void begin(void **directory) {
    const uint64_t frame = (uint64_t)HOST_LINE * PROGRAM_SITES;
    host = (struct simulated_host){begin_simulation(*directory)};
    put((struct rt_record){RT_RECORD_CONTEXT, .context = {1}});
    put((struct rt_record){RT_RECORD_ALLOCATION,
                           .allocation = {PROGRAM_GLOBAL_BASE, SIZE, RT_MEMORY_HOST}});
    put((struct rt_record){RT_RECORD_FRAME, .frame = {frame, 0, "main", "host.cu", HOST_LINE}});
    put((struct rt_record){RT_RECORD_STACK, .stack = {HOST_LINE, frame}});
}

static void submit(bool is_kernel, enum rt_operation operation, uint64_t offset,
                   enum rt_scope scope) {
    simulate_work(&host,
                  (struct simulated_work){1, 1, {0}, offset, 1, operation, is_kernel, scope});
}

static void touch(uint64_t offset, uint64_t flags) {
    put((struct rt_record){RT_RECORD_HOST_ACCESS,
                           .host_access = {PROGRAM_GLOBAL_BASE + offset, 1, flags, HOST_LINE}});
}

static void close_for_next_launch(void) {
    put((struct rt_record){
        RT_RECORD_HOST_ACCESS,
        .host_access = {PROGRAM_GLOBAL_BASE, SIZE, RT_HOST_CLOSED, .launch = host.lines + 1}});
}

/* The kind of the one race between the host and the work of `line`, or NULL for none. */
static void expect(void **directory, const char *kind, uint32_t line) {
    struct results *results = analyze_simulation(*directory, host.writer, 1);
    struct findings all = all_findings(results);
    assert_int_equal(all.list.count, kind != NULL);
    FOR_EACH (finding, all.list) {
        const struct witness *witness = best_witness(finding);
        assert_string_equal(witness->kind, kind);
        assert_int_equal(line_of_party(results, witness->sides[0].party), line);
        assert_int_equal(line_of_party(results, witness->sides[1].party), HOST_LINE);
    }
    findings_release(&all);
    end_simulation(results);
}

static void an_access_races_with_the_bytes_of_outstanding_work(void **directory) {
    static const struct {
        enum rt_operation operation;
        uint64_t offset, flags;
        const char *kind;
    } rows[] = {
        {RT_OP_LOAD, 3, RT_HOST_WRITE, "WAR"}, {RT_OP_LOAD, 3, READ, NULL},
        {RT_OP_STORE, 3, READ, "RAW"},         {RT_OP_STORE, 3, RT_HOST_WRITE, "WAW"},
        {RT_OP_STORE, 4, RT_HOST_WRITE, NULL}, {RT_OP_STORE, 3, RT_HOST_OPENED, NULL},
    };
    for (size_t i = 0; i < 2 * sizeof rows / sizeof *rows; i++) {
        begin(directory);
        submit(i % 2, rows[i / 2].operation, DATA, RT_SCOPE_WEAK);
        touch(rows[i / 2].offset, rows[i / 2].flags);
        expect(directory, rows[i / 2].kind, 1);
    }
}

static void only_a_wait_for_the_work_orders_an_access(void **directory) {
    for (uint64_t stream = 1; stream <= 2; stream++) {
        begin(directory);
        touch(DATA, RT_HOST_WRITE);
        submit(true, RT_OP_STORE, DATA, RT_SCOPE_WEAK);
        put((struct rt_record){RT_RECORD_SYNC, .sync = {1, stream}});
        touch(DATA, READ);
        expect(directory, stream == 1 ? NULL : "RAW", 1);
    }
}

static void an_atomic_is_a_flag_only_at_system_scope(void **directory) {
    for (enum rt_scope scope = RT_SCOPE_DEVICE; scope <= RT_SCOPE_SYSTEM; scope++) {
        begin(directory);
        close_for_next_launch();
        submit(true, RT_OP_ATOMIC, DATA, scope);
        touch(DATA, READ);
        expect(directory, scope == RT_SCOPE_SYSTEM ? NULL : "RAW", 1);
    }
}

static void a_flag_orders_what_follows_its_read(void **directory) {
    enum {
        UNREAD,
        READ_LATE,
        READ_FIRST,
        OPENED,
        UNWATCHED
    };
    for (int flag = UNREAD; flag <= UNWATCHED; flag++) {
        begin(directory);
        submit(false, RT_OP_STORE, DATA, RT_SCOPE_WEAK);
        if (flag != UNWATCHED)
            close_for_next_launch();
        submit(true, RT_OP_STORE, FLAG, RT_SCOPE_SYSTEM);
        if (flag == READ_FIRST || flag == OPENED)
            touch(FLAG, flag == OPENED ? RT_HOST_OPENED : READ);
        touch(DATA, READ);
        if (flag == READ_LATE)
            touch(FLAG, READ);
        expect(directory, flag <= READ_LATE ? "RAW" : NULL, 1);
    }
}

static void a_flag_orders_what_precedes_its_write(void **directory) {
    enum {
        WRITTEN_EARLY,
        WRITTEN_LAST,
        UNWATCHED
    };
    for (int flag = WRITTEN_EARLY; flag <= UNWATCHED; flag++) {
        begin(directory);
        if (flag != UNWATCHED)
            close_for_next_launch();
        submit(true, RT_OP_LOAD, FLAG, RT_SCOPE_SYSTEM);
        submit(false, RT_OP_LOAD, DATA, RT_SCOPE_WEAK);
        if (flag == WRITTEN_EARLY)
            touch(FLAG, RT_HOST_WRITE);
        touch(DATA, RT_HOST_WRITE);
        if (flag == WRITTEN_LAST)
            touch(FLAG, RT_HOST_WRITE);
        expect(directory, flag == WRITTEN_EARLY ? "WAR" : NULL, 2);
    }
}

static void a_poll_makes_a_flag_of_a_copy(void **directory) {
    begin(directory);
    submit(false, RT_OP_STORE, FLAG, RT_SCOPE_WEAK);
    touch(FLAG, READ);
    touch(FLAG, RT_HOST_POLL);
    expect(directory, NULL, 0);
}

static void memory_that_cannot_be_watched_is_a_problem(void **directory) {
    begin(directory);
    touch(DATA, RT_HOST_UNSEEN);
    submit(false, RT_OP_LOAD, DATA, RT_SCOPE_WEAK);
    struct results *results = analyze_simulation(*directory, host.writer, 1);
    assert_int_equal(results->problems.texts.count, 1);
    assert_non_null(strstr(results->problems.texts.items[0], "could not be watched"));
    end_simulation(results);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(an_access_races_with_the_bytes_of_outstanding_work),
        TEST_IN_DIRECTORY(only_a_wait_for_the_work_orders_an_access),
        TEST_IN_DIRECTORY(an_atomic_is_a_flag_only_at_system_scope),
        TEST_IN_DIRECTORY(a_flag_orders_what_follows_its_read),
        TEST_IN_DIRECTORY(a_flag_orders_what_precedes_its_write),
        TEST_IN_DIRECTORY(a_poll_makes_a_flag_of_a_copy),
        TEST_IN_DIRECTORY(memory_that_cannot_be_watched_is_a_problem),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
