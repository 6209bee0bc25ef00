/* Which records outlive the work that is dropped. */
#include "format/dropping.h"
#include "support/message.h"
#include "tests/support/unit.h"

#include <stdio.h>
#include <stdlib.h>

#define EXPECT_KEPT(wanted, cutoff, ...)                                                           \
    do {                                                                                           \
        const struct rt_record records[] = {__VA_ARGS__};                                          \
        expect_kept(wanted, cutoff, records, COUNT_OF(records));                                   \
    } while (0)

static const struct cutoff after_launch_1 = {1, 1000};

/* Its name and first three fields. */
static void print_record(void *text, const struct rt_record *record) {
    struct rt_field field;
    fprintf(text, "%s", rt_record_name(record));
    for (size_t i = 0; i < 3 && rt_record_field(record, i, &field); i++)
        if (!field.text)
            fprintf(text, " %d", (int)field.number);
    bool is_pooled = record->kind == RT_RECORD_ALLOCATION && record->allocation.stream;
    fputs(is_pooled ? " pooled," : ",", text);
}

static void expect_kept(const char *wanted, struct cutoff cutoff, const struct rt_record *records,
                        size_t count) {
    char *text = NULL;
    size_t size = 0;
    cutoff.keep = print_record;
    cutoff.context = open_memstream(&text, &size);
    for (size_t i = 0; i < count; i++)
        assert_true(rt_cutoff_add(&cutoff, &records[i]));
    assert_true(rt_cutoff_end(&cutoff));
    fclose(cutoff.context);
    assert_string_equal(text, wanted);
    free(text);
}

static struct rt_record launch(uint64_t id, enum rt_omission omission) {
    return (struct rt_record){RT_RECORD_LAUNCH, .launch = {id, .omission = omission}};
}

static struct rt_record allocation(uint64_t address) {
    return (struct rt_record){RT_RECORD_ALLOCATION, .allocation = {address, .stream = 7}};
}

static struct rt_record edge(uint64_t graph, uint64_t from, uint64_t to) {
    return (struct rt_record){RT_RECORD_GRAPH_EDGE, .graph_edge = {graph, from, to}};
}

static struct rt_record unseen(enum rt_unseen_kind kind, uint64_t context, uint64_t stream) {
    return (struct rt_record){RT_RECORD_UNSEEN, .unseen = {kind, context, stream}};
}

static void the_tail_begins_at_the_first_launch_that_may_be_whole(void **state) {
    (void)state;
    EXPECT_KEPT(
        "site 1 0 0,allocation 5 0 0,limit 2 2,launch 3 0 0,free 5 0 0,allocation 6 0 0 pooled,",
        after_launch_1, launch(1, RT_RECORDED), allocation(4), allocation(5),
        launch(2, RT_OMITTED_BY_NAME), {RT_RECORD_FREE, .free = {4}}, launch(3, RT_RECORDED),
        {RT_RECORD_SITE, .site = {1}}, {RT_RECORD_FREE, .free = {5}}, allocation(6));
}

static struct rt_record sub(enum rt_sub_action action, uint64_t address) {
    return (struct rt_record){RT_RECORD_SUBALLOCATION,
                              .suballocation = {RT_ALLOCATOR_TORCH, action, address}};
}

static void live_suballocations_keep_their_place_among_heaps_and_graphs(void **state) {
    (void)state;
    EXPECT_KEPT("suballocation 2 6 0,allocation 64 0 0,suballocation 2 1 72,suballocation 2 3 64,"
                "suballocation 2 7 0,suballocation 2 1 80,limit 2 1,",
                after_launch_1, sub(RT_SUB_FOLLOWED, 0), allocation(64), sub(RT_SUB_HEAP, 64),
                sub(RT_SUB_ALLOCATE, 64), sub(RT_SUB_ALLOCATE, 72), sub(RT_SUB_FREE, 64),
                sub(RT_SUB_HEAP, 64), {RT_RECORD_GRAPH_LAUNCH}, sub(RT_SUB_ALLOCATE, 80),
                allocation(128), sub(RT_SUB_ALLOCATE, 128), {RT_RECORD_FREE, .free = {128}},
                launch(1, RT_RECORDED));
}

static void source_outlives_the_launches_of_its_time(void **state) {
    (void)state;
    EXPECT_KEPT("excerpt 12,frame 1 0,limit 2 1,", after_launch_1,
                {RT_RECORD_EXCERPT, .excerpt = {"a.cu", 12, "x++;"}},
                {RT_RECORD_FRAME, .frame = {1}}, launch(1, RT_RECORDED));
}

static void a_long_tail_loses_its_front(void **state) {
    (void)state;
    EXPECT_KEPT("limit 2 3,launch 4 0 0,", ((struct cutoff){1, 50}), launch(2, RT_RECORDED),
                launch(3, RT_RECORDED), launch(4, RT_RECORDED));
}

static void only_the_latest_streams_and_graphs_are_kept(void **state) {
    (void)state;
    EXPECT_KEPT(
        "graph_edge 2 0 0,graph_edge 2 0 8,graph_edge 1 0 0,graph_edge 1 5 6,stream 7 1,limit 2 1,",
        after_launch_1, edge(1, 0, 0), edge(1, 3, 4), edge(2, 0, 0),
        {RT_RECORD_STREAM, .stream = {7, 0}}, edge(1, 0, 0), edge(2, 0, 8), edge(1, 5, 6),
        {RT_RECORD_STREAM, .stream = {7, 1}}, {RT_RECORD_GRAPH_LAUNCH, .graph_launch = {1, 1}});
}

static void unseen_waits_are_kept_until_the_host_has_seen_them_end(void **state) {
    (void)state;
    EXPECT_KEPT("unseen 1 1 7,event_record 3 1 7,unseen 1 1 9,unseen 3 0 0,limit 2 1,",
                after_launch_1, {RT_RECORD_EVENT_RECORD, .event_use = {2, 1, 7}},
                unseen(RT_UNSEEN_WAIT, 1, 7), unseen(RT_UNSEEN_WAIT, 1, 8),
                unseen(RT_UNSEEN_WAIT, 2, 6), unseen(RT_UNSEEN_WAIT, 0, 0),
                {RT_RECORD_EVENT_RECORD, .event_use = {3, 1, 7}},
                {RT_RECORD_EVENT_WAIT, .event_use = {3, 1, 9}},
                {RT_RECORD_EVENT_WAIT, .event_use = {2, 1, 10}}, {RT_RECORD_SYNC, .sync = {1, 8}},
                {RT_RECORD_SYNC, .sync = {2, 0}}, unseen(RT_UNSEEN_WRITES, 0, 0),
                unseen(RT_UNSEEN_WRITER, 0, 0));
}

static void a_retry_ends_a_failure_unless_one_was_ignored(void **state) {
    (void)state;
    const struct rt_record error = {RT_RECORD_API_ERROR, .api_error = {1, "f", 2, "", 7}};
    const struct rt_record retried = {RT_RECORD_API_OUTCOME,
                                      .api_outcome = {7, 2, RT_OUTCOME_RETRIED}};
    const struct rt_record ignored = {RT_RECORD_API_OUTCOME,
                                      .api_outcome = {7, 2, RT_OUTCOME_IGNORED}};
    EXPECT_KEPT("limit 2 1,", after_launch_1, error, retried);
    EXPECT_KEPT("api_error 1 2,limit 2 1,", after_launch_1, error, retried, error);
    EXPECT_KEPT("api_outcome 7 2 2,api_error 1 2,limit 2 1,", after_launch_1, error, ignored, error,
                retried);
}

static void of_an_ended_process_only_its_fate_is_kept(void **state) {
    (void)state;
    EXPECT_KEPT("process 9 0,failure,limit 2 2,limit 1 0,", ((struct cutoff){1, 1000, true}),
                {RT_RECORD_PROCESS, .process = {9}}, {RT_RECORD_SITE, .site = {1}}, allocation(4),
                launch(2, RT_RECORDED), {RT_RECORD_FAILURE, .failure = {"x"}},
                {RT_RECORD_LIMIT, .limit = {RT_LIMIT_STOPPED}});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tail_begins_at_the_first_launch_that_may_be_whole),
        cmocka_unit_test(source_outlives_the_launches_of_its_time),
        cmocka_unit_test(live_suballocations_keep_their_place_among_heaps_and_graphs),
        cmocka_unit_test(a_long_tail_loses_its_front),
        cmocka_unit_test(only_the_latest_streams_and_graphs_are_kept),
        cmocka_unit_test(unseen_waits_are_kept_until_the_host_has_seen_them_end),
        cmocka_unit_test(a_retry_ends_a_failure_unless_one_was_ignored),
        cmocka_unit_test(of_an_ended_process_only_its_fate_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
