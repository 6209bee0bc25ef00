/* Decides which launches fit into a budget, which is a multiple of the program's native time.
 *
 * It is a token bucket that counts seconds. Each launch, recorded or not, adds a multiple of its
 * native time to the credit. The slack is that credit less the time that the run has taken.
 * Launches are asynchronous, so the latest are counted by their estimates until they must have
 * ended. A launch that takes longer to analyze than to record is charged for its analysis.
 *
 * The first launch of each kernel and shape is always recorded. Later ones are recorded in bursts:
 * for as long as there is slack, and then not until there is enough for another burst. The clock
 * measures what was really spent, so wrong estimates change the length of the bursts and not the
 * total. */
#ifndef RACETAPE_BUDGET_RATE_LIMITER_H
#define RACETAPE_BUDGET_RATE_LIMITER_H

#include <stdbool.h>
#include <stdint.h>

enum {
    QUEUED_LAUNCHES = 1024, /* The driver blocks a host that is further ahead. */
};

/* All times are seconds. `added` is what recording adds. */
struct launch_estimate {
    double native, added;
    bool is_first;  /* Of its kernel and shape. */
    double warm_up; /* What preceded the first one in the profile. */
    double analysis;
};

struct rate_limiter {
    double target;   /* A multiple of native time, below the budget. */
    double patching; /* What it costs to begin a burst. */
    uint64_t launches;
    double start, last_call, credit;
    double busy_until; /* When the GPU will have done what it has been given. */
    double queued[QUEUED_LAUNCHES], queued_sum;
    bool is_paused;
    double refused;     /* The charge for the launch that ended the last burst. */
    double burst_start; /* Of the last one, which had surely ended at burst_end. */
    double burst_end;
    uint64_t paused_launches;
    unsigned forced_launches; /* What is left of a burst that the slack did not allow. */
    double forced_allowance;
};

double target_of_budget(double budget);

void rate_limiter_init(struct rate_limiter *limiter, double budget, double patching);
bool rate_limiter_admits(struct rate_limiter *limiter, const struct launch_estimate *launch,
                         bool is_wanted, double now);

#endif
