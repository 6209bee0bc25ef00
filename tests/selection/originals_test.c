/* Which launches the recorder takes for repeats. */
#include "recorder/repeats/changes.h"
#include "recorder/repeats/repeats.h"
#include "tests/recorder/launches_in_flight.h"
#include "tests/support/unit.h"

#include "support/system.h"

#define INPUT UINT64_C(0x10000)
#define OUTPUT UINT64_C(0x20000)
#define INDEXES UINT64_C(0x30000)
#define OTHER UINT64_C(0x40000)
#define SIZE UINT64_C(0x1000)

struct arguments {
    uint64_t input, output, indexes;
    uint32_t count; /* Its low half decides. */
    float factor;
};

static struct pointer_parameter pointers[] = {
    {0}, {8, .is_written = true}, {16, .is_deciding = true}};
static uint8_t deciding_bits[26] = {[24] = 0xff, 0xff};
static struct repeatable_kernel kernel;
static struct launch_shape shape;
static struct arguments arguments;
static struct in_flight in_flight;
static uint64_t drained;
static uint32_t last_id;
static struct rt_move last_move;

static void take(struct rt_record record) {
    changes_take_record(&record);
}

static void allocate(uint64_t address, enum rt_memory memory, uint64_t physical) {
    take((struct rt_record){
        RT_RECORD_ALLOCATION,
        .allocation = {address, SIZE, memory, 0, RT_ALLOCATION_BLANK, .physical = physical}});
}

static void copy_to(uint64_t address, uint64_t rows) {
    take((struct rt_record){RT_RECORD_TRANSFER,
                            .transfer = {.width = 4, rows, .target = address, 0x10000}});
}

static struct launch_inputs inputs(void) {
    return (struct launch_inputs){&kernel, &shape, (const uint8_t *)&arguments, sizeof arguments};
}

/* Returns whether it is a repeat. Otherwise it stays in flight. */
static bool begin_launch(uint32_t submission) {
    struct launch_inputs launch = inputs();
    struct repeat repeat = find_repeat(&launch, submission);
    last_move = repeat.moves.count == 1 ? repeat.moves.items[0] : (struct rt_move){0};
    RELEASE(repeat.moves);
    last_id++;
    if (!repeat.original)
        in_flight_add(&in_flight, last_id, last_id, 1, NULL);
    if (!repeat.original && becomes_original(&launch))
        add_original(&launch, last_id, (struct launch_source){&in_flight, &drained, last_id, 7});
    note_writes(&launch);
    return repeat.original;
}

static void end_launches(void) {
    while (in_flight.oldest)
        in_flight_remove(&in_flight, in_flight.oldest);
}

static bool repeats(void) {
    bool is_repeat = begin_launch(0);
    end_launches();
    return is_repeat;
}

static int set_up(void **state) {
    (void)state;
    in_flight_init(&in_flight);
    kernel = (struct repeatable_kernel){
        kernel.id + 1,
        {true, true, .deciding_bits = {deciding_bits, sizeof deciding_bits}, {pointers, 3}},
        store_watch_create()};
    shape = (struct launch_shape){{4, 1, 1}, {32, 1, 1}};
    arguments = (struct arguments){INPUT, OUTPUT, INDEXES, 100, 1};
    for (uint64_t address = INPUT; address <= OTHER; address += INPUT)
        allocate(address, RT_MEMORY_DEVICE, 0);
    return repeats();
}

static int tear_down(void **state) {
    (void)state;
    in_flight_destroy(&in_flight);
    forget_originals();
    return 0;
}

/* The first launch after a change is recorded, and the next one repeats that. */
static void assert_recorded_once(void) {
    assert_false(repeats());
    assert_true(repeats());
}

static void only_what_decides_events_tells_launches_apart(void **state) {
    (void)state;
    arguments.factor++;
    arguments.count += 1 << 16;
    shape.cluster[0] = 1;
    assert_true(repeats());
    uint64_t *words[] = {&shape.grid[1],      &shape.block[2],  &shape.cluster[0],
                         &shape.shared_bytes, &arguments.input, &kernel.id};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        *words[i] += 8;
        assert_recorded_once();
    }
    arguments.count++;
    assert_recorded_once();
    arguments.output = 0;
    assert_recorded_once();
    arguments.indexes += 16;
    assert_recorded_once();
}

static void a_buffer_may_move_anywhere(void **state) {
    (void)state;
    arguments.output = INPUT;
    assert_true(repeats());
    assert_int_equal(last_move.pointer, 9);
    assert_int_equal(last_move.distance, INPUT - OUTPUT);
}

static void a_change_of_deciding_memory_is_recorded(void **state) {
    (void)state;
    copy_to(INPUT, 2);
    copy_to(OTHER, 1);
    copy_to(0x999999, 1);
    note_change_of_variables();
    assert_true(repeats());
    copy_to(INDEXES + SIZE - 4, 1);
    assert_recorded_once();
    copy_to(INPUT, 3);
    assert_recorded_once();
    take((struct rt_record){RT_RECORD_UNSEEN, .unseen = {RT_UNSEEN_WRITES}});
    assert_recorded_once();
    note_change_at(0x999999);
    assert_recorded_once();
    take((struct rt_record){RT_RECORD_FREE, .free = {INDEXES}});
    assert_false(repeats());
    allocate(INDEXES, RT_MEMORY_DEVICE, 0);
    assert_recorded_once();
    arguments.output = INDEXES + 512;
    assert_false(repeats());
    assert_false(repeats());
}

static void a_kernel_with_unknown_writes_or_arguments_changes_all(void **state) {
    (void)state;
    assert_true(repeats());
    note_writes(&(struct launch_inputs){&(struct repeatable_kernel){0}});
    assert_recorded_once();
    struct launch_inputs unknown = {&kernel, &shape};
    assert_false(becomes_original(&unknown));
    note_writes(&unknown);
    assert_recorded_once();
}

static void variables_decide_like_allocations(void **state) {
    (void)state;
    kernel.dependence.has_deciding_variables = true;
    changes_add_variable(OTHER + 64, 4);
    copy_to(OTHER, 1);
    assert_true(repeats());
    copy_to(OTHER + 64, 1);
    assert_recorded_once();
    kernel.dependence.writes_variables = true;
    assert_true(repeats());
    assert_false(repeats());
}

static void memory_that_others_can_write_never_stays_the_same(void **state) {
    (void)state;
    for (unsigned kind = 0; kind < 4; kind++) {
        allocate(INDEXES,
                 kind == 0   ? RT_MEMORY_HOST
                 : kind == 1 ? RT_MEMORY_MANAGED
                             : RT_MEMORY_DEVICE,
                 kind == 2);
        if (kind == 3)
            take((struct rt_record){RT_RECORD_UNSEEN,
                                    .unseen = {RT_UNSEEN_WRITER, .address = INDEXES}});
        copy_to(INDEXES, 1);
        assert_false(repeats());
        assert_false(repeats());
    }
}

static void *end_later(void *has_equal_values) {
    sleep_microseconds(20000);
    kernel.stores->has_equal_values = has_equal_values;
    in_flight_remove(&in_flight, in_flight_find(&in_flight, last_id));
    return NULL;
}

static void a_launch_waits_for_what_its_original_stores(void **state) {
    (void)state;
    for (unsigned has_equal_values = 0; has_equal_values < 2; has_equal_values++) {
        arguments.count++;
        assert_false(begin_launch(0));
        pthread_t drain;
        assert_int_equal(pthread_create(&drain, NULL, end_later, has_equal_values ? &drain : NULL),
                         0);
        struct launch_inputs launch = inputs();
        assert_int_equal(find_repeat(&launch, 0).original, has_equal_values ? 0 : last_id);
        pthread_join(drain, NULL);
    }
}

static void no_event_moves_with_a_tensor_map(void **state) {
    (void)state;
    arguments.input = OTHER;
    for (unsigned i = 0; i < 2; i++) {
        pointers[0].is_in_map = !i;
        assert_true(repeats());
        assert_int_equal(last_move.distance, i ? OTHER - INPUT : 0);
    }
}

static void a_dense_routine_may_store_equal_values(void **state) {
    (void)state;
    kernel.stores->has_equal_values = true;
    assert_false(repeats());
    kernel.dependence.is_trusted = true;
    assert_true(repeats());
}

static void an_original_that_cannot_end_is_none(void **state) {
    (void)state;
    arguments.count++;
    assert_false(begin_launch(7));
    assert_false(begin_launch(7));
    assert_false(repeats());
    assert_true(repeats());
    forget_originals();
    assert_recorded_once();
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(only_what_decides_events_tells_launches_apart),
        TEST(a_buffer_may_move_anywhere),
        TEST(no_event_moves_with_a_tensor_map),
        TEST(a_dense_routine_may_store_equal_values),
        TEST(a_change_of_deciding_memory_is_recorded),
        TEST(a_kernel_with_unknown_writes_or_arguments_changes_all),
        TEST(variables_decide_like_allocations),
        TEST(memory_that_others_can_write_never_stays_the_same),
        TEST(a_launch_waits_for_what_its_original_stores),
        TEST(an_original_that_cannot_end_is_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
