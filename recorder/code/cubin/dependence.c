#include "recorder/code/cubin/analyses.h"

#include "recorder/code/cubin/instruction.h"
#include "recorder/code/flow/graph.h"
#include "support/message.h"

#include <stdlib.h>
#include <string.h>

enum {
    FACT_WORDS = (ZERO_REGISTER + 1) / sizeof(uint64_t), /* A byte for each register. */
};

/* How a register's value varies among the lanes. Each has the bits of those before it, so that OR
 * gives the least predictable of several. */
enum variation {
    LANES_EQUAL = 0,
    LANES_REGULAR = 1, /* A function of the thread's index. */
    LANES_CLAMPED = 3,
    LANES_LOADED = 7,
};

/* What all lanes load from one address is equal in all. */
static unsigned variation_of_result(const uint8_t *registers, struct register_use use) {
    unsigned sources = use.kind == USE_READS_LANE ? LANES_REGULAR : LANES_EQUAL;
    for (size_t i = 0; i < COUNT_OF(use.sources); i++)
        sources |= registers[use.sources[i]];
    if (sources && use.kind == USE_ACCESSES)
        return LANES_LOADED;
    return sources && use.kind == USE_CLAMPS ? sources | LANES_CLAMPED : sources;
}

/* The estimate does not follow computed jumps. */
static void transfer(const void *instructions, const struct flow_edge *edge, uint64_t *facts) {
    const struct instruction *instruction = (const struct instruction *)instructions + edge->from;
    struct register_use use = register_use_of(instruction);
    uint8_t *registers = (uint8_t *)facts;
    unsigned result = variation_of_result(registers, use);
    for (unsigned i = use.result; i < use.result + use.result_count && i < ZERO_REGISTER; i++)
        registers[i] = (uint8_t)(result | (instruction->control.is_predicated ? registers[i] : 0));
    if (edge->kind == FLOW_INDIRECT)
        memset(facts, 0, FACT_WORDS * sizeof *facts);
}

static enum addressing addressing_of(const uint8_t *registers, struct register_use use) {
    unsigned address = use.kind == USE_ACCESSES ? registers[use.sources[0]] : LANES_EQUAL;
    return address == LANES_LOADED    ? ADDRESSING_DATA_BOUND
           : address == LANES_CLAMPED ? ADDRESSING_CLAMPED
                                      : ADDRESSING_REGULAR;
}

enum addressing *find_addressings(const struct code *code) {
    struct flow_graph *graph = build_section_graph(code);
    uint64_t *facts = graph ? calloc(flow_fact_words(graph, FACT_WORDS), sizeof *facts) : NULL;
    enum addressing *addressings = facts ? calloc(code->count + 1, sizeof *addressings) : NULL;
    struct flow_problem problem = {FLOW_FORWARD, FACT_WORDS, transfer, code->instructions};
    if (addressings)
        flow_solve(graph, problem, facts);
    for (size_t i = 0; addressings && i < code->count; i++)
        addressings[i] = addressing_of((const uint8_t *)(facts + i * FACT_WORDS),
                                       register_use_of(&code->instructions[i]));
    free(facts);
    free(graph);
    return addressings;
}
