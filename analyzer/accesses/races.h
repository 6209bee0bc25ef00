/* Turns two overlapping spans into a finding. */
#ifndef RACETAPE_ACCESSES_RACES_H
#define RACETAPE_ACCESSES_RACES_H

#include "analyzer/accesses/spans.h"
#include "analyzer/summary/facts.h"

struct race {
    const struct launch_facts *facts;
    enum reach reach;
    const struct span *spans[2];
    uint32_t blocks[2];
    uint64_t address;
    bool same_lanes;
    bool is_pending; /* One side runs apart from its warp, as if it were another. */
    /* If flags may yet order the two, an error or warning only adds its bytes here. */
    struct ranges *suspects;
    enum severity severity; /* If set, it stands in the place of what the rules say. */
};

enum severity severity_of_race(const struct race *race);

/* Puts a writer first, and returns the witness if this race became one, as WAW or RAW. */
struct witness *note_race(struct findings *findings, struct race *race);

/* Makes a RAW witness one in which the read comes first. */
void turn_into_war(struct witness *witness);

/* Does so if the read stands before the write in the code. */
void order_by_code(struct witness *witness, const struct locations *locations);

#endif
