/* The options --profile and --budget of racetape record. The launcher copies the profile's timings
 * into the trace. Each recorded process has a rate limiter, which it tells when recorded launches
 * begin and end, and what the profile knows of their native times. */
#ifndef RACETAPE_BUDGET_BUDGET_H
#define RACETAPE_BUDGET_BUDGET_H

#include "racetape/writer.h"
#include "recorder/config/budget/profile.h"
#include "recorder/config/budget/rate_limiter.h"

/* In the launcher. False after a message. */
bool write_profile_records(const struct profile *profile, const char *trace,
                           struct rt_writer *run_part);

/* In the recorded process. It returns true without a budget too, and false after a message. */
bool budget_start(void);
bool budget_is_active(void);

/* The rest are for any thread, and as in rate_limiter.h. They do nothing without a budget, or for
 * an empty admission. The name is mangled. With `may_wait`, a launch waits a while for the first of
 * its kind to show what it costs, or a host that runs ahead would have no second one recorded. */
bool budget_admits(const char *name, const uint64_t grid[3], const uint64_t block[3], bool may_wait,
                   struct admission *admission);
void budget_withdraw(struct admission *admission); /* It empties it. */
void budget_begin(struct admission *admission);
void budget_end(const struct admission *admission);
void budget_count_work(int change);

#endif
