/* The control-flow graph and its solver, on small graphs and against naive forms on random ones. */
#include "recorder/code/flow/graph.h"
#include "support/message.h"
#include "support/vector.h"
#include "tests/support/unit.h"

#include <string.h>

enum {
    NODES = 24,
    WORDS = 2,
    SEEDS = 500,
};

static struct flow_graph *graph_of(struct flow_edge *edges, size_t count) {
    struct flow_graph *graph = calloc(1, flow_graph_bytes(NODES, count));
    assert_non_null(graph);
    flow_graph_init(graph, NODES, 0, (struct flow_edges){edges, count});
    return graph;
}

static void only_an_innermost_loop_with_one_entry_is_found(void **unused) {
    (void)unused;
    struct flow_edge edges[] = {
        {0, 1}, {1, 2}, {2, 4}, {2, 3}, {3, 4}, {4, 2}, {4, 5}, {5, 1}, /* 2 lies within 1. */
        {5, 6}, {5, 7}, {6, 7}, {7, 6},                                 /* Two entries */
        {9, 3}, {9, 9},                                                 /* Unreachable */
    };
    struct flow_graph *graph = graph_of(edges, COUNT_OF(edges));
    for (uint32_t node = 0; node < NODES; node++)
        assert_int_equal(graph->nodes[node].is_loop_header, node == 1 || node == 2 || node == 6);
    struct flow_loop loop;
    assert_false(flow_innermost_loop(graph, 1, &loop));
    assert_false(flow_innermost_loop(graph, 6, &loop));
    assert_true(flow_innermost_loop(graph, 2, &loop));
    assert_int_equal(loop.count, 3);
    assert_memory_equal(loop.items, ((uint32_t[]){2, 3, 4}), 3 * sizeof(uint32_t));
    free(graph);
}

static size_t make_edges(struct flow_edge edges[2 * NODES], uint64_t seed) {
    seed_random(seed);
    size_t count = random_below(2 * NODES);
    for (size_t i = 0; i < count; i++)
        edges[i] = (struct flow_edge){i ? random_below(NODES) : 0, random_below(NODES)};
    return count;
}

static void reachable_nodes_come_first_and_after_a_predecessor(void **unused) {
    (void)unused;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct flow_edge edges[2 * NODES];
        size_t count = make_edges(edges, seed);
        bool is_reached[NODES] = {true};
        for (size_t i = 0; i < NODES * count; i++)
            is_reached[edges[i % count].to] |= is_reached[edges[i % count].from];
        struct flow_graph *graph = graph_of(edges, count);
        for (uint32_t node = 0; node < NODES; node++) {
            bool follows_one = false;
            FOR_EACH (edge, graph->nodes[node].in)
                follows_one |= graph->nodes[edge->from].rank < graph->nodes[node].rank;
            assert_int_equal(graph->order[graph->nodes[node].rank], node);
            assert_int_equal(flow_is_reachable(graph, node), is_reached[node]);
            assert_true(node == 0 || !is_reached[node] || follows_one);
        }
        free(graph);
    }
}

/* It adds a fact, drops one, and moves others between the words. */
static void transfer(const void *context, const struct flow_edge *edge, uint64_t *facts) {
    (void)context;
    facts[1] |= facts[0] << 1;
    facts[0] = (facts[0] & ~(UINT64_C(1) << edge->to)) | UINT64_C(1) << edge->from;
}

static void solve_naively(const struct flow_edge *edges, size_t count, bool is_forward,
                          uint64_t facts[][WORDS]) {
    for (size_t i = 0; i < count * 2 * NODES; i++) {
        const struct flow_edge *edge = &edges[i % count];
        uint64_t carried[WORDS];
        memcpy(carried, facts[is_forward ? edge->from : edge->to], sizeof carried);
        transfer(NULL, edge, carried);
        for (size_t word = 0; word < WORDS; word++)
            facts[is_forward ? edge->to : edge->from][word] |= carried[word];
    }
}

static void the_solver_finds_the_least_fixed_point(void **unused) {
    (void)unused;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct flow_edge edges[2 * NODES];
        size_t count = make_edges(edges, seed);
        struct flow_problem problem = {seed % 2 ? FLOW_FORWARD : FLOW_BACKWARD, WORDS, transfer};
        uint64_t wanted[NODES][WORDS] = {{UINT64_C(1) << 40}};
        uint64_t found[(NODES + 1) * WORDS] = {wanted[0][0]};
        struct flow_graph *graph = graph_of(edges, count);
        flow_solve(graph, problem, found);
        solve_naively(edges, count, problem.direction == FLOW_FORWARD, wanted);
        assert_memory_equal(found, wanted, sizeof wanted);
        free(graph);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_an_innermost_loop_with_one_entry_is_found),
        cmocka_unit_test(reachable_nodes_come_first_and_after_a_predecessor),
        cmocka_unit_test(the_solver_finds_the_least_fixed_point),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
