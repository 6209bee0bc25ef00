/* A remedy is tried by a what-if replay: the clock detector runs again on a slice of the linear
 * trace that is edited as the remedy would change the program.
 *
 * The slice has all accesses at the hazard's two locations, and all synchronisation that may
 * order them. That of a long unit is cut to what lies near the witness, as only operations between
 * two accesses order them. */
#ifndef RACETAPE_EXPLAIN_WHAT_IF_H
#define RACETAPE_EXPLAIN_WHAT_IF_H

#include "analyzer/explain/racing_pair.h"

struct trace_slice {
    const struct racing_pair *pair;
    struct linear_trace trace; /* Its times are even, which leaves room for new operations. */
    bool is_partial;
};

struct trace_slice slice_trace(const struct racing_pair *pair);

struct what_if {
    const struct racing_pair *pair;
    struct party first, second; /* In the order that the remedy is to give them. */
    struct linear_trace trace;  /* It borrows the slice's accesses. */
    struct site_table table;    /* It borrows the sites, unless the remedy changes them. */
    enum remedy remedy;         /* That is applied. */

    /* The caller may set these. With a filter, only the races that it accepts count. */
    bool (*filter)(void *context, const struct race *race);
    void *context;
    struct ranges *conflicts; /* Takes the bytes of all races. */
    bool has_race;
};

struct what_if what_if_create(const struct trace_slice *slice, unsigned first);

/* Replays and releases it. True if the hazard's two locations still race. */
bool what_if_run(struct what_if *what_if);

/* An editor pushes what is to replace one unit's operations onto the trace. */
typedef void unit_editor(struct what_if *what_if, const struct op *begin, const struct op *end);
void edit_units(struct what_if *what_if, unit_editor *editor);

/* Whether the remedy would change that operation, if it is one that strengthens what is there. */
bool would_strengthen(enum remedy remedy, struct op op);

/* For any remedy but a barrier between the two locations. */
void apply_remedy(struct what_if *what_if, enum remedy remedy);

struct barrier_trial {
    unsigned first;
    bool goes_both_ways; /* Another barrier lies between the second location and the next first. */
    bool adds_wait;      /* REMEDY_WAIT is applied too. */

    bool both_repeat; /* Within a barrier interval, in what may be one loop. */
    bool has_rounds;  /* A thread has come back to the first location. */
    bool is_partial;
};

/* The barrier is of the pair's warp, block or cluster. */
bool barrier_removes_race(const struct trace_slice *slice, struct barrier_trial *trial);

/* Finds the smallest remedy, by trying them in turn. If it cannot, it leaves the explanation. */
void explain_pair(const struct racing_pair *pair, const struct witness *witness);

/* From the witness alone. */
struct explanation guess_explanation(const struct witness *witness, enum reach reach,
                                     enum rt_space space);

#endif
