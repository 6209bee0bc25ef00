/* Summarises each function of a module: its blocks, what its statements do, and what it and its
 * callees do as a whole. The rewriter reads these summaries and does not change them. */
#ifndef RACETAPE_PTX_SUMMARY_H
#define RACETAPE_PTX_SUMMARY_H

#include "recorder/code/flow/tickets.h"
#include "recorder/code/ptx/blocks.h"
#include "recorder/code/ptx/semantics.h"

struct summary {
    struct blocks blocks;
    struct semantics *semantics; /* For each statement. */
    VECTOR(size_t) callees;      /* Their indices, once for each call. */
    struct strong_uses uses;     /* Of all kernels that it is part of. */
    bool is_recorded;            /* It is a kernel, or it or a callee has something to record. */
    bool calls_recorded;
    bool may_wait; /* It or a callee may wait for threads outside its block. */
    /* The rest leaves out its callees. */
    bool has_ticketed_barriers; /* mbarriers or the cluster's barrier */
    bool has_textures, waits_for_grid, triggers_grid;
};

/* One for each function. */
const struct summary *summarize_module(const struct module *module);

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
