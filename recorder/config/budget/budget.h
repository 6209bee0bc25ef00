/* The options --profile and --budget of racetape record. The launcher reads the profile, tells the
 * user what the budget will allow, and copies the profile's timings into the trace. Each recorded
 * process reads the profile again, estimates the cost of each launch with cost_model.h, and lets
 * rate_limiter.h decide whether to record it. */
#ifndef RACETAPE_BUDGET_BUDGET_H
#define RACETAPE_BUDGET_BUDGET_H

#include "racetape/writer.h"
#include "recorder/config/budget/profile.h"

#include <limits.h>

struct budget_plan {
    struct profile profile; /* The caller releases it, also after a failure. */
    char path[PATH_MAX];
    double budget;
};

/* In the launcher. With a budget of 0, nothing is left out. False after a message. */
bool budget_plan_make(struct budget_plan *plan, const char *profile, double budget,
                      const char *engine);

/* Copies the timings and samples into the trace, and sets the variables. False after a message. */
bool budget_plan_export(struct budget_plan *plan, const char *trace, struct rt_writer *run_part);

/* In the recorded process. It returns true without a budget too, and false after a message. */
bool budget_start(void);
bool budget_is_active(void);

/* Call it for each launch, from any thread. One that is not wanted is never admitted, but its time
 * counts. The name is mangled. */
bool budget_admits(const char *name, const uint64_t grid[3], const uint64_t block[3],
                   bool is_wanted);

#endif
