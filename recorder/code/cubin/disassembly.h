/* The decoded machine code of a function, and its control-flow graph.
 *
 * A function has a section of its own. ptxas moves rare code to its end, and may put copies of
 * callees there too, so only the graph tells what runs first. A node of the graph is one
 * instruction. */
#ifndef RACETAPE_CUBIN_DISASSEMBLY_H
#define RACETAPE_CUBIN_DISASSEMBLY_H

#include "recorder/code/cubin/cubin.h"
#include "recorder/code/cubin/instruction.h"
#include "recorder/code/flow/graph.h"

/* A function's section, without the padding at its end. */
struct code {
    const struct cubin *cubin;
    struct symbol function;
    struct instruction *instructions; /* The caller frees it. */
    size_t count;
    uint64_t pc; /* Of the first one, once the caller has found it. */
};

/* `function` is a symbol's index. `instructions` is NULL if it has no code or memory runs out. */
struct code decode_function(const struct cubin *cubin, size_t function);

bool has_barrier_arrive(const struct cubin *cubin);

/* The instruction that a branch or call names within its section, or else `code->count`. */
size_t jump_target(const struct code *code, size_t index);

/* The graph of one section, for the caller to free, or NULL if memory runs out. Each call falls
 * through, also if it has edges into the section, and returns have no edges. */
struct flow_graph *build_section_graph(const struct code *code);

struct kernel_node {
    struct instruction *instruction;
    uint32_t site;  /* As the patches name it. */
    bool is_merged; /* An atomic that one lane may make for others. */
};

/* A kernel and its callees in one graph. A call falls through only if its callee may be the
 * driver's. Every return leads to the extra node `count`, and that leads to behind every call. */
struct kernel_graph {
    struct flow_graph *graph;
    struct kernel_node *nodes;
    uint32_t count, entry;
};

/* `functions` has one for each symbol, and most are empty. False if memory runs out; the graph
 * must be released in any case. */
bool build_kernel_graph(struct kernel_graph *kernel, const struct code *functions, size_t count,
                        size_t entry);
void release_kernel_graph(struct kernel_graph *kernel);

#endif
