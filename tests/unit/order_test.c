/* Races between launches, on simulated traces of random hosts. The oracle keeps for each call the
 * set of all works that have ended before it. */
#include "tests/support/simulated_host.h"
#include "tests/support/unit.h"

enum {
    SEEDS = 400,
    MAX_WORKS = 63,
    MAX_CALLS = 200,
    CONTEXTS = 2,
    STREAMS_PER_CONTEXT = 5,
    EVENTS = 3,
    GRAPH_NODES = 5,
};

struct call {
    struct rt_sync place;
    uint64_t ended; /* A bit for each line, with its own. */
};

struct host {
    struct simulated_host simulated;
    struct simulated_work works[MAX_WORKS + 1];
    uint64_t before[MAX_WORKS + 1];
    struct call calls[MAX_CALLS];
    size_t call_count;
    uint64_t known, events[EVENTS + 1], last_graph;
    uint32_t graph_sources[GRAPH_NODES];
    uint64_t graph_launches;
};

static enum rt_stream_kind kind_of(uint64_t stream) {
    static const enum rt_stream_kind kinds[STREAMS_PER_CONTEXT] = {
        RT_STREAM_LEGACY, RT_STREAM_BLOCKING, RT_STREAM_BLOCKING, RT_STREAM_NON_BLOCKING,
        RT_STREAM_NON_BLOCKING};
    return kinds[stream % STREAMS_PER_CONTEXT];
}

static bool waits_for(struct rt_sync later, struct rt_sync earlier) {
    enum rt_stream_kind a = kind_of(later.stream);
    enum rt_stream_kind b = kind_of(earlier.stream);
    return later.context == earlier.context &&
           (!later.stream || later.stream == earlier.stream ||
            (a == RT_STREAM_LEGACY && b == RT_STREAM_BLOCKING) ||
            (a == RT_STREAM_BLOCKING && b == RT_STREAM_LEGACY));
}

static uint64_t ended_before(const struct host *host, struct rt_sync place) {
    uint64_t ended = host->known;
    for (size_t i = 0; i < host->call_count; i++)
        ended |= waits_for(place, host->calls[i].place) ? host->calls[i].ended : 0;
    return ended;
}

static void put(const struct host *host, struct rt_record record) {
    write_simulated_record(host->simulated.writer, record);
}

static uint64_t add_work(struct host *host, struct rt_sync place, struct rt_graph_place graph,
                         uint64_t before) {
    struct simulated_work work = {place.context,
                                  place.stream,
                                  graph,
                                  4 * (uint64_t)random_below(200),
                                  1 + random_below(32),
                                  one_in(2) ? RT_OP_LOAD : RT_OP_STORE,
                                  one_in(2)};
    if (work.is_kernel && one_in(3)) {
        work.operation = RT_OP_ATOMIC;
        work.scope = one_in(4) ? RT_SCOPE_BLOCK : RT_SCOPE_DEVICE;
        work.site_flags = RT_SITE_NO_RESULT;
    }
    simulate_work(&host->simulated, work);
    host->works[host->simulated.lines] = work;
    host->before[host->simulated.lines] = before;
    return before | UINT64_C(1) << host->simulated.lines;
}

static void describe_graph(struct host *host) {
    for (uint32_t node = GRAPH_NODES; node-- > 0;) {
        host->graph_sources[node] = one_in(3) ? 0 : random_below(1U << node);
        put(host, (struct rt_record){RT_RECORD_GRAPH_EDGE, .graph_edge = {1, 0, node + 1}});
        FOR_EACH_BIT (source, host->graph_sources[node])
            put(host,
                (struct rt_record){RT_RECORD_GRAPH_EDGE, .graph_edge = {1, source + 1, node + 1}});
    }
}

static uint64_t launch_graph(struct host *host, struct rt_sync place, uint64_t before) {
    uint64_t ended[GRAPH_NODES];
    uint64_t id = ++host->graph_launches;
    before |= host->last_graph;
    for (uint32_t node = 0; node < GRAPH_NODES; node++) {
        ended[node] = before;
        FOR_EACH_BIT (source, host->graph_sources[node])
            ended[node] |= ended[source];
        if (!one_in(4))
            ended[node] = add_work(host, place, (struct rt_graph_place){id, node + 1}, ended[node]);
        host->last_graph |= ended[node];
    }
    put(host, (struct rt_record){RT_RECORD_GRAPH_LAUNCH,
                                 .graph_launch = {id, 1, place.context, place.stream}});
    return host->last_graph;
}

static void wait_on_host(struct host *host, struct rt_sync place, uint64_t event) {
    if (one_in(3)) {
        put(host, (struct rt_record){RT_RECORD_EVENT_WAIT, .event_use = {event}});
        host->known |= host->events[event];
        return;
    }
    place.stream = one_in(4) ? 0 : place.stream;
    put(host, (struct rt_record){RT_RECORD_SYNC, .sync = place});
    host->known = ended_before(host, place);
}

static void add_call(struct host *host) {
    uint64_t context = one_in(5) ? 2 : 1;
    struct rt_sync place = {context,
                            context * STREAMS_PER_CONTEXT + random_below(STREAMS_PER_CONTEXT)};
    struct rt_event_use use = {1 + random_below(EVENTS), place.context, place.stream};
    uint64_t ended = ended_before(host, place);
    uint32_t choice = random_below(16);
    if (choice < 3) {
        wait_on_host(host, place, use.event);
        return;
    }
    if (choice < 6) {
        put(host, (struct rt_record){RT_RECORD_EVENT_RECORD, .event_use = use});
        host->events[use.event] = ended;
    } else if (choice < 9) {
        put(host, (struct rt_record){RT_RECORD_EVENT_WAIT, .event_use = use});
        ended |= host->events[use.event];
    } else {
        ended = choice == 9 ? launch_graph(host, place, ended)
                            : add_work(host, place, (struct rt_graph_place){0}, ended);
    }
    host->calls[host->call_count++] = (struct call){place, ended};
}

static bool conflict(const struct simulated_work *a, const struct simulated_work *b) {
    return a->offset < b->offset + 4 * b->words && b->offset < a->offset + 4 * a->words &&
           (a->operation != RT_OP_LOAD || b->operation != RT_OP_LOAD) &&
           (a->scope != RT_SCOPE_DEVICE || b->scope != RT_SCOPE_DEVICE);
}

/* Adds to `races` and `ordered` how many conflicts there are of each kind. */
static void compare(const struct host *host, const struct results *results, size_t *races,
                    size_t *ordered) {
    uint64_t found[MAX_WORKS + 1] = {0};
    struct findings all = all_findings(results);
    FOR_EACH (finding, all.list) {
        const struct witness *witness = &finding->witnesses[REACH_PROCESS];
        uint32_t lines[2];
        for (size_t i = 0; i < 2; i++) {
            lines[i] = line_of_party(results, witness->sides[i].party);
            const struct simulated_work *work = &host->works[lines[i]];
            uint64_t word = (witness->address - PROGRAM_GLOBAL_BASE - work->offset) / 4;
            assert_true(word < work->words);
            assert_int_equal(witness->sides[i].thread, work->is_kernel ? word : 0);
        }
        found[lines[lines[0] < lines[1]]] |= UINT64_C(1) << lines[lines[0] >= lines[1]];
    }
    for (uint32_t later = 1; later <= host->simulated.lines; later++) {
        uint64_t conflicts = 0;
        for (uint32_t earlier = 1; earlier < later; earlier++)
            conflicts |= (uint64_t)conflict(&host->works[earlier], &host->works[later]) << earlier;
        assert_int_equal(found[later], conflicts & ~host->before[later]);
        *races += (size_t)__builtin_popcountll(found[later]);
        *ordered += (size_t)__builtin_popcountll(conflicts & host->before[later]);
    }
    findings_release(&all);
}

static void finds_the_pairs_that_nothing_orders(void **directory) {
    size_t races = 0;
    size_t ordered = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        seed_random(seed);
        struct host host = {{begin_simulation(*directory)}};
        put(&host, (struct rt_record){
                       RT_RECORD_ALLOCATION,
                       .allocation = {PROGRAM_GLOBAL_BASE, PROGRAM_BYTES, RT_MEMORY_DEVICE}});
        for (uint64_t stream = STREAMS_PER_CONTEXT;
             stream < (CONTEXTS + 1) * (uint64_t)STREAMS_PER_CONTEXT; stream++)
            put(&host, (struct rt_record){RT_RECORD_STREAM, .stream = {stream, kind_of(stream)}});
        describe_graph(&host);
        while (host.simulated.lines + GRAPH_NODES < MAX_WORKS && host.call_count < MAX_CALLS)
            add_call(&host);
        struct results *results =
            analyze_simulation(*directory, host.simulated.writer, seed % 2 ? 1 : 4);
        compare(&host, results, &races, &ordered);
        end_simulation(results);
    }
    print_message("%zu races; %zu ordered conflicts\n", races, ordered);
    assert_true(races > SEEDS && ordered > SEEDS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(finds_the_pairs_that_nothing_orders),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
