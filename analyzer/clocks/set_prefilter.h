/* Shadow memory costs a step for each lane and each 16 bytes, and in most units it finds nothing.
 * So the check first runs the clock detector on whole access sets. Where the graph says that two
 * must be ordered and the clocks do not show that they are, the smaller needs shadow memory. That
 * finds on the bytes of such sets all that it would have found on all bytes.
 *
 * A unit with the order key of one whose sets were all ordered needs no clocks at all. */
#ifndef RACETAPE_CLOCKS_SET_PREFILTER_H
#define RACETAPE_CLOCKS_SET_PREFILTER_H

#include "analyzer/clocks/clock_detector.h"
#include "analyzer/clocks/trace_builder.h"

/* A worker keeps one for all its units. Ready when zeroed. */
struct set_prefilter {
    struct access_sets sets;
    struct conflict_graph graph;
    struct digest_table ordered_units; /* By their keys. */
    struct ranges bytes; /* That need shadow memory in the last unit, without ranks. */
};

/* For a trace that was built with the prefilter's sets. `check` needs only its facts, locations and
 * pool. True if all sets are ordered. Then it leaves a plain trace with one occurrence of each that
 * has its own race, and otherwise nothing of use. */
bool prefilter_sets(struct set_prefilter *prefilter, struct trace_builder *builder,
                    struct clock_check check);
void set_prefilter_release(struct set_prefilter *prefilter);

#endif
