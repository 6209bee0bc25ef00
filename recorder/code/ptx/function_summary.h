/* Summarises each function of a module: its blocks, what its statements do, and what it and its
 * callees do as a whole. The rewriter reads these summaries and does not change them. */
#ifndef RACETAPE_PTX_FUNCTION_SUMMARY_H
#define RACETAPE_PTX_FUNCTION_SUMMARY_H

#include "recorder/code/flow/graph.h"
#include "recorder/code/flow/tickets.h"
#include "recorder/code/ptx/parser.h"
#include "recorder/code/ptx/semantics.h"

#define NO_BLOCK UINT32_MAX

struct basic_block {
    struct statement *first, *end; /* It has at least one. */
    uint32_t taken;                /* The target of its final bra, or NO_BLOCK. */
    uint32_t next;                 /* The block that it may fall through to, or NO_BLOCK. */
};

struct basic_blocks {
    struct basic_block *items; /* By node, in the order of the source. */
    size_t count, capacity;
    struct flow_graph *graph;
};

/* Cuts a PTX function into basic blocks, and makes the control-flow graph whose nodes they are. */
struct basic_blocks find_blocks(struct arena *arena, const struct function *function);

/* ret, exit or trap. */
bool ends_thread_or_call(const struct statement *statement);

struct function_summary {
    struct basic_blocks blocks;
    struct semantics *semantics; /* For each statement. */
    const uint32_t *value_uses;  /* Likewise; see value_uses.h. */
    VECTOR(size_t) callees;      /* Their indices, once for each call. */
    struct strong_uses uses;     /* Of all kernels that it is part of. */
    bool is_recorded;            /* It is a kernel, or it or a callee has something to record. */
    bool calls_recorded;
    bool may_wait; /* It or a callee may wait for threads outside its block. */
    bool has_barriers, waits_for_grid, triggers_grid; /* Likewise. */
    /* The rest leaves out its callees. */
    bool has_ticketed_barriers; /* mbarriers or the cluster's barrier */
    bool has_textures;
};

/* One that every thread which reaches it waits at, for the whole block. */
bool is_block_barrier(const struct statement *statement, const struct semantics *semantics);

/* One for each function. */
const struct function_summary *summarize_module(const struct module *module);

/* The functions of the driver's that a module may call. */
enum callee {
    CALLEE_SILENT = -1,
    CALLEE_MALLOC = -2,
    CALLEE_FREE = -3,
    CALLEE_FAILS = -4,
};

const struct term *callee_name(const struct module *module, const struct statement *call);
/* The index of a function, or an enum callee. */
ptrdiff_t callee_of(const struct module *module, const struct statement *call);

#endif
