/* What each function of a module does, with its callees. */
#ifndef RACETAPE_PTX_CENSUS_H
#define RACETAPE_PTX_CENSUS_H

#include "recorder/code/ptx/graph.h"
#include "recorder/code/ptx/meanings.h"
#include "recorder/code/rewrite/rewrite.h"

/* Spaces are masks here, since RT_SPACE_GENERIC is both of the others. */
struct strong_uses {
    unsigned read_spaces, written_spaces;
    bool has_order; /* A fence, a release or an acquire. */
};

struct census {
    struct graph graph;
    struct strong_uses uses; /* In any kernel that it is part of. */
    bool is_recorded, calls_recorded;
    bool may_wait;     /* For other threads than those of its block. */
    bool has_meetings; /* At mbarriers or a cluster's barrier, whose tickets no two blocks share. */
    enum {
        UNCOUNTED,
        COUNTING,
        COUNTED
    } state;
};

enum callee {
    CALLEE_SILENT = -1,
    CALLEE_MALLOC = -2,
    CALLEE_FREE = -3,
    CALLEE_FAILS = -4,
};

/* One for each function. It also gives each its plan, without sites and steps. */
struct census *take_census(const struct module *module, struct plan *plan);

const struct term *callee_name(const struct module *module, const struct statement *call);

/* The index of a function, or an enum callee. */
ptrdiff_t callee_of(const struct module *module, const struct statement *call);

/* Without a reader no write passes anything on. A reader without a writer waits for other work. */
bool ptx_takes_tickets(const struct census *census, enum rt_space space);

#endif
