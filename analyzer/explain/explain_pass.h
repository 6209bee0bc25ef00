/* Gives the best witness of each race its explanation. */
#ifndef RACETAPE_EXPLAIN_EXPLAIN_PASS_H
#define RACETAPE_EXPLAIN_EXPLAIN_PASS_H

#include "analyzer/explain/explanation.h"
#include "analyzer/order/timeline.h"
#include "analyzer/reader/context.h"
#include "analyzer/summary/facts.h"

/* The last pass, for the kernels' races within a launch. It replays only the witnesses' units.
 * `facts` are by the launch's index; only those of launches with a race are read. */
void explain_races(struct pass_context *context, const struct process *process,
                   const struct launch_facts *facts, struct process_results *results);

/* A race between streams is explained as it is found. Its sides are in the order of submission. */
struct stream_race {
    const struct timeline *timeline;
    const struct work *works[2];
    struct range bytes;
    bool starts_early; /* Only its kernel's grid wait would order the second. */
};

void explain_stream_race(const struct stream_race *race, struct explanation *explanation);

/* Then, if the two sides use different suballocations, this gives the witness its cause. */
void explain_reuse(const struct stream_race *race, const struct locations *locations,
                   struct witness *witness);

/* For each race of the hazard: notes whether the witness's remedy would order it too. It is
 * reversed if its first side is the witness's second. */
void try_stream_remedy(const struct stream_race *race, const struct witness *witness,
                       bool is_reversed);

struct racing_work racing_work_of(const struct timeline *timeline, const struct work *work);

#endif
