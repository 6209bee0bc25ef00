/* Decides which launches a budget has room for.
 *
 * Each launch earns a multiple of its native time, and the clock spends it. Launches are
 * asynchronous, so the latest are charged with their estimates until the clock must have seen them.
 * Where a repeat takes longer to analyze than to record, it pays for that instead.
 * Repeats are recorded while there is slack, and then left out until there is enough for a burst.
 */
#ifndef RACETAPE_BUDGET_RATE_LIMITER_H
#define RACETAPE_BUDGET_RATE_LIMITER_H

#include <stdbool.h>
#include <stdint.h>

enum {
    QUEUED_LAUNCHES = 1024, /* The driver blocks a host that is further ahead. */
};

/* All times are seconds. */
struct paced_launch {
    double native, added;
    bool is_first;  /* Of its kernel and shape. */
    double warm_up; /* What preceded the first one in the profile. */
    double analysis;
};

struct pacer {
    double aim;      /* A multiple of native time, below the budget. */
    double patching; /* What it costs to begin a burst. */
    uint64_t launches;
    double start, last_call, earned;
    double busy_until; /* When the GPU will have done what it has been given. */
    double queued[QUEUED_LAUNCHES], queued_sum;
    bool is_resting;
    double refused;     /* The charge for the launch that ended the last burst. */
    double burst_start; /* Of the last one, which the clock had seen whole at burst_seen. */
    double burst_seen;
    uint64_t rested_launches;
    unsigned glimpse_launches; /* What is left of a burst that the slack did not allow. */
    double glimpse_allowance;
};

double aim_of_budget(double budget);

void pacer_init(struct pacer *pacer, double budget, double patching);
bool pacer_admits(struct pacer *pacer, const struct paced_launch *launch, double now);
void pacer_passes_over(struct pacer *pacer, const struct paced_launch *launch, double now);

#endif
