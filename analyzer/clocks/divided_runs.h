/* Divides a large run of the clock detector into shares, which run in parallel. How it is divided
 * depends on the trace alone.
 *
 * Races on different bytes do not depend on each other. So where accesses are most of the work,
 * each share is the whole trace for some of the wanted bytes.
 *
 * Where many units only send (enum unit_role), leaving some of them out changes no order among the
 * rest. So each share is a group of the senders with all other units, for the bytes of that group.
 * That holds as long as no two groups conflict. Forwarders can be grouped too, but order may then
 * be lost, so only a clean result holds. */
#ifndef RACETAPE_CLOCKS_DIVIDED_RUNS_H
#define RACETAPE_CLOCKS_DIVIDED_RUNS_H

#include "analyzer/clocks/clock_detector.h"

bool is_worth_dividing(const struct linear_trace *trace);

/* Finds what detect_with_clocks does, though maybe other witnesses. It is not for a worker. */
struct clock_result detect_in_shares(const struct clock_check *check, unsigned threads);

struct share {
    struct ranges wanted;
    size_t first_unit, end_unit; /* Of the units that are grouped, it has only these. */
    struct spans spans;          /* Theirs in global memory, while the groups are formed. */
    struct block_findings blocks;
    struct clock_result result;
};

struct division {
    const struct clock_check *check;
    unsigned threads;
    enum unit_role grouped; /* The units of this role and above. ROLE_RECEIVER means none. */
    VECTOR(struct share) shares;
};

/* In unit_groups.c. Adds the shares, or none if two groups conflict. */
void group_units(struct division *division, size_t count);

#endif
