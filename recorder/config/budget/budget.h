#ifndef RACETAPE_BUDGET_BUDGET_H
#define RACETAPE_BUDGET_BUDGET_H

#include "racetape/writer.h"

#include <stdbool.h>

/* The plan behind record --profile and --budget: each kernel and launch shape is recorded at least
 * once, and repeats in bursts, as far as the budget allows. */

#define PROFILE_VARIABLE "RACETAPE_PROFILE"        /* An absolute path. */
#define BUDGET_VARIABLE "RACETAPE_BUDGET_PERMILLE" /* Unset without a budget. */

/* In the launcher. */
struct profile_plan;

/* Tells the user the plan. With a budget of 0, nothing is left out. NULL after a message. */
struct profile_plan *plan_prepare(const char *profile, double budget, const char *engine);

/* Copies the timings and samples into the trace, and sets the variables. False after a message. */
bool plan_hand_over(struct profile_plan *plan, const char *trace, struct rt_writer *run_part);

void plan_free(struct profile_plan *plan);

/* In the recorded process. It returns true without a plan too, and false after a message. */
bool plan_start(void);
bool plan_is_active(void);

/* Call it once for each launch, from any thread. The name is mangled. */
bool plan_admits(const char *name, const uint64_t grid[3], const uint64_t block[3]);

/* In its place, for a launch that is left out for another reason. It earns as any other does. */
void plan_passes_over(const char *name, const uint64_t grid[3], const uint64_t block[3]);

#endif
