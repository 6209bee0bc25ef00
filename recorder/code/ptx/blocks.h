/* Cuts a PTX function into basic blocks, and makes the control-flow graph whose nodes they are. */
#ifndef RACETAPE_PTX_BLOCKS_H
#define RACETAPE_PTX_BLOCKS_H

#include "recorder/code/flow/graph.h"
#include "recorder/code/ptx/parser.h"

#define NO_BLOCK UINT32_MAX

struct block {
    struct statement *first, *end; /* It has at least one. */
    uint32_t taken;                /* The target of its final bra, or NO_BLOCK. */
    uint32_t next;                 /* The block that it may fall through to, or NO_BLOCK. */
};

struct blocks {
    struct block *items; /* By node, in the order of the source. */
    size_t count, capacity;
    struct flow_graph *graph;
};

struct blocks find_blocks(struct arena *arena, const struct function *function);

/* ret, exit or trap. */
bool ends_thread_or_call(const struct statement *statement);

#endif
