/* Writers under a size limit: what is kept stands on its own, at every moment. */
#include "format/container.h"
#include "format/dropping.h"
#include "format/files.h"
#include "tests/storage/long_run.h"
#include "tests/support/unit.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <utime.h>

enum {
    LIMIT = 1 << 20,
    LAUNCHES = 900, /* Twice the limit. */
    WRITERS = 4,
};

struct view {
    struct rt_trace *trace;
    struct kept_run kept[64];
    uint64_t bytes;
};

static struct long_run run_of(const char *trace, unsigned number, uint64_t launches,
                              bool keeps_last) {
    struct long_run run = {trace, .limit = {LIMIT, keeps_last}, launches};
    snprintf(run.part, sizeof run.part, "process-%u", number);
    return run;
}

static struct view view_of_ended(const char *path) {
    struct view view = {0};
    assert_int_equal(rt_trace_open(path, &view.trace), RT_OK);
    for (size_t i = 0; i < view.trace->part_count; i++) {
        const struct rt_part *part = &view.trace->parts[i];
        assert_true(part->closed && !part->missing_chunks && !part->skipped_bytes);
        view.kept[i] = read_long_run(view.trace, part);
        assert_true(view.kept[i].is_readable && view.kept[i].has_process);
        view.bytes += part->stored_bytes;
    }
    rt_trace_close(view.trace);
    return view;
}

static atomic_uint running;

static void *write_and_leave(void *run) {
    write_long_run(run);
    running--;
    return NULL;
}

static void look_at_growing(const char *path) {
    struct rt_trace *trace = NULL;
    enum rt_status status = rt_trace_open(path, &trace);
    assert_true(status == RT_OK || status == RT_EMPTY || status == RT_FOREIGN);
    for (size_t i = 0; trace && i < trace->part_count; i++) {
        assert_int_equal(trace->parts[i].missing_chunks, 0);
        read_long_run(trace, &trace->parts[i]);
    }
    rt_trace_close(trace);
}

static struct view write_side_by_side(const char *path, bool keeps_last) {
    struct long_run runs[WRITERS];
    pthread_t threads[WRITERS];
    running = WRITERS;
    for (unsigned i = 0; i < WRITERS; i++) {
        runs[i] = run_of(path, i, LAUNCHES, keeps_last);
        assert_int_equal(pthread_create(&threads[i], NULL, write_and_leave, &runs[i]), 0);
    }
    while (running)
        look_at_growing(path);
    for (unsigned i = 0; i < WRITERS; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(runs[i].status, keeps_last ? RT_OK : RT_FULL);
    }
    return view_of_ended(path);
}

static void writers_stop_together(void **path) {
    struct view view = write_side_by_side(*path, false);
    assert_in_range(view.bytes, LIMIT * 9 / 10, LIMIT + LIMIT / 16);
    for (unsigned i = 0; i < WRITERS; i++)
        assert_true(view.kept[i].has_stopped && !view.kept[i].last_dropped);
}

static void writers_drop_together(void **path) {
    struct view view = write_side_by_side(*path, true);
    assert_in_range(view.bytes, LIMIT * 6 / 10, LIMIT);
    for (unsigned i = 0; i < WRITERS; i++)
        assert_true(view.kept[i].last_dropped && view.kept[i].last_whole == LAUNCHES);
}

static void launches_without_packets_do_not_pile_up(void **path) {
    struct long_run run = run_of(*path, 0, 150000, true);
    run.omits_launches = true;
    write_long_run(&run);
    struct view view = view_of_ended(*path);
    assert_int_equal(run.status, RT_OK);
    assert_in_range(view.bytes, LIMIT * 7 / 10, LIMIT);
    assert_int_equal(view.kept[0].last_dropped + view.kept[0].launch_records, run.launches);
}

static void ended_processes_make_room_for_new_ones(void **path) {
    const unsigned count = 24;
    for (unsigned i = 0; i < count; i++) {
        struct long_run run = run_of(*path, i, 100, true);
        write_long_run(&run);
        assert_int_equal(run.status, RT_OK);
    }
    struct view view = view_of_ended(*path);
    assert_in_range(view.bytes, LIMIT * 7 / 10, LIMIT);
    assert_int_equal(view.kept[0].last_dropped, 100);
    assert_int_equal(view.kept[count - 1].launch_records, 100);
}

static void killed_processes_take_no_share(void **path) {
    const unsigned count = 30;
    struct long_run run;
    for (unsigned i = 0; i < count; i++) {
        run = run_of(*path, i, 0, true);
        write_long_run(&run);
        char *segment = rt_segment_path(*path, run.part, 0);
        assert_int_equal(truncate(segment, sizeof(struct segment_header)), 0);
        assert_int_equal(utime(segment, &(struct utimbuf){0}), 0);
        free(segment);
    }
    run = run_of(*path, count, 600, true);
    write_long_run(&run);
    struct segment_list list;
    assert_true(rt_list_segments(*path, run.part, &list));
    assert_in_range(list.count, 20, 70);
    free(list.numbers);
}

static struct segment_list write_ring(const char *path, uint64_t launches) {
    struct long_run run = run_of(path, 0, launches, true);
    struct segment_list list;
    write_long_run(&run);
    assert_true(rt_list_segments(path, run.part, &list));
    return list;
}

static void move_segment(const char *path, uint32_t number, int (*move)(const char *, const char *),
                         bool is_back) {
    char *segment = rt_segment_path(path, "process-0", number);
    char *aside = rt_segment_path(path, ".", number);
    assert_int_equal(is_back ? move(aside, segment) : move(segment, aside), 0);
    free(segment);
    free(aside);
}

static struct rt_part damage_of(const char *path) {
    struct rt_trace *trace = NULL;
    assert_int_equal(rt_trace_open(path, &trace), RT_OK);
    struct rt_part part = trace->parts[0];
    rt_trace_close(trace);
    return part;
}

static void a_lost_segment_is_damage_and_stays_so(void **path) {
    struct segment_list list = write_ring(*path, 600);
    for (size_t i = 0; i < list.count; i++) {
        move_segment(*path, list.numbers[i], rename, false);
        struct rt_part part = damage_of(*path);
        assert_true(i + 1 < list.count ? part.missing_chunks : !part.closed);
        assert_int_equal(rt_drop_segments(*path, "process-0", list.numbers[list.count - 1], LIMIT),
                         ESTALE);
        move_segment(*path, list.numbers[i], rename, true);
    }
    free(list.numbers);
}

static void a_cut_base_is_damage(void **path) {
    struct segment_list list = write_ring(*path, 600);
    char *base = rt_segment_path(*path, "process-0", list.numbers[0]);
    struct rt_trace *trace = NULL;
    assert_int_equal(rt_trace_open(*path, &trace), RT_OK);
    const struct rt_chunk *chunk = trace->parts[0].chunks;
    for (off_t size = (off_t)(chunk->offset + chunk->stored_size); size-- > 0;) {
        assert_int_equal(truncate(base, size), 0);
        assert_true(damage_of(*path).missing_chunks);
    }
    rt_trace_close(trace);
    free(base);
    free(list.numbers);
}

static void a_drop_may_be_interrupted_anywhere(void **path) {
    const size_t dropped = 5;
    struct segment_list list = write_ring(*path, 600);
    uint64_t before = view_of_ended(*path).kept[0].last_dropped;
    for (size_t i = 0; i < dropped; i++)
        move_segment(*path, list.numbers[i], link, false);
    assert_int_equal(rt_drop_segments(*path, "process-0", list.numbers[dropped], LIMIT), 0);
    uint64_t after = view_of_ended(*path).kept[0].last_dropped;
    assert_in_range(after, before + 1, before + 15 * dropped); /* A segment holds 13 launches. */
    for (size_t i = dropped; i-- > 0;) {
        move_segment(*path, list.numbers[i], rename, true);
        assert_int_equal(view_of_ended(*path).kept[0].last_dropped, after);
    }
    free(list.numbers);
}

static void segment_numbers_may_outgrow_their_digits(void **state) {
    (void)state;
    uint32_t number = 0;
    assert_true(rt_parse_segment_name("1000000.seg", &number) && number == 1000000);
    assert_false(rt_parse_segment_name("0000001.seg", &number));
    assert_false(rt_parse_segment_name("4294967296.seg", &number));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(writers_stop_together),
        TEST_IN_DIRECTORY(writers_drop_together),
        TEST_IN_DIRECTORY(launches_without_packets_do_not_pile_up),
        TEST_IN_DIRECTORY(ended_processes_make_room_for_new_ones),
        TEST_IN_DIRECTORY(killed_processes_take_no_share),
        TEST_IN_DIRECTORY(a_lost_segment_is_damage_and_stays_so),
        TEST_IN_DIRECTORY(a_cut_base_is_damage),
        TEST_IN_DIRECTORY(a_drop_may_be_interrupted_anywhere),
        cmocka_unit_test(segment_numbers_may_outgrow_their_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
