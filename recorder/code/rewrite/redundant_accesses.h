/* Chooses the accesses that ask at run time whether they are redundant, and are then not logged;
 * see recorder/device/redundancy.h. Their cell is then 0, which stands for no access.
 *
 * They are loads and result-less atomics whose addresses follow from data. Each word stays in the
 * trace with its line, so bounds, unwritten memory and races with other work are as before. Nor is
 * a race within the launch lost:
 *
 * In global memory, two blocks log each word, and the kernel has nothing that orders blocks and
 * no access of cluster scope. So whatever races with a dropped access races with one of those two,
 * even if arguments alias.
 *
 * In shared memory, the code shows that only atomics of one size can share a barrier interval with
 * the access. So it has no race.
 *
 * A lookup serves the accesses of one basic block to one base, as those to the fields of a struct.
 * The lookups that unrolling has made of one form a group, whose accesses get the sites of its
 * first. So what a site touches does not depend on which thread came first. */
#ifndef RACETAPE_REWRITE_REDUNDANT_ACCESSES_H
#define RACETAPE_REWRITE_REDUNDANT_ACCESSES_H

#include "recorder/code/rewrite/rewriter.h"

struct lookup_member {
    const struct statement *statement;
    int64_t distance; /* From the base. */
    uint64_t bytes;   /* As a mask. */
};

struct lookup {
    uint32_t number; /* From 1. */
    const struct reg *base;
    VECTOR(struct lookup_member) members;
    size_t call; /* The edit that will ask the runtime. */
};

struct lookups {
    VECTOR(struct lookup *) list;
    struct lookup **of_statement;
    size_t prologue; /* The edit that will fetch the launch's permit. */
};

/* These are called in this order: before add_recording, for each of its accesses, and after
 * plan_dependence. The second returns NULL for an access that is always logged. */
void plan_lookups(struct rewriter *rewriter);
const struct lookup *add_lookup(struct rewriter *rewriter);
void finish_lookups(struct rewriter *rewriter);

/* Turns the loaded address into the value of its cell, in %rt_v. */
void clear_if_redundant(struct rewriter *rewriter, const struct lookup *lookup, enum form form);

/* lookup_candidates.c: for each statement, whether it may be redundant. NULL if none may. */
const bool *find_lookup_candidates(const struct rewriter *rewriter);

#endif
