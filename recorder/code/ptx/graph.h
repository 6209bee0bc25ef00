/* A function's basic blocks and innermost loops. */
#ifndef RACETAPE_PTX_GRAPH_H
#define RACETAPE_PTX_GRAPH_H

#include "recorder/code/ptx/module.h"

struct block {
    struct statement *first, *end; /* Never none. */
    struct block *taken;           /* By a final bra. */
    struct block *next;            /* Where control may fall to. */
    LIST(struct block *) successors;
    LIST(struct block *) predecessors; /* Those that can be reached. */
    size_t rank;                       /* 1 + its place in `order`, or 0. */
    bool is_header;                    /* A block of no lower rank leads to it. */
};

struct blocks {
    LIST(struct block *) list;
};

struct graph {
    LIST(struct block) blocks;
    struct blocks order; /* Those that can be reached, in reverse postorder. */
};

struct graph build_graph(struct arena *arena, const struct function *function);

/* The blocks of the header's loop, by rank. None if it holds another loop or has a second entry. */
struct blocks innermost_loop(struct arena *arena, struct block *header);

bool is_among(const struct blocks *blocks, const struct block *block);

/* ret, exit or trap. */
bool ends_thread_or_call(const struct statement *statement);

#endif
