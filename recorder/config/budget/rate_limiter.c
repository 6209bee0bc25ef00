#include "recorder/config/budget/rate_limiter.h"

#include <math.h>

/* Of what the budget allows beyond native time. The profile's own times are a little too long. */
#define TARGET_SHARE 0.6
#define SAFETY_FACTOR 3.0 /* Estimates are charged this many times. */

/* A burst's allowance is a share of the run so far, since the run may end right after it. */
#define BURST_SHARE 0.125
#define LARGEST_BURST_SECONDS 5.0
#define BURST_PER_PATCHING (4 * SAFETY_FACTOR)

#define FORCED_BURST_SHARE 0.125 /* Of what the target allows beyond native time. */

enum {
    FORCED_BURST_LAUNCHES = 64,
};

double target_of_budget(double budget) {
    return 1 + TARGET_SHARE * (budget - 1);
}

void rate_limiter_init(struct rate_limiter *limiter, double budget, double patching) {
    *limiter = (struct rate_limiter){.target = target_of_budget(budget), .patching = patching};
}

static double burst_allowance(const struct rate_limiter *limiter, double charge, double now) {
    double allowance = fmin(BURST_SHARE * (now - limiter->start), LARGEST_BURST_SECONDS);
    allowance = fmax(allowance, BURST_PER_PATCHING * limiter->patching);
    return fmax(allowance, 2 * fmax(charge, limiter->refused));
}

/* A program that idles more than it did in the profile, or runs other kernels, never has slack.
 * It still gets a few launches, after pauses far longer than the last burst can have taken. */
static bool force_burst(struct rate_limiter *limiter, double charge, double now) {
    double allowance = FORCED_BURST_SHARE * (limiter->target - 1) * (now - limiter->burst_start);
    if (limiter->paused_launches <= QUEUED_LAUNCHES ||
        allowance < fmax(limiter->burst_end - limiter->burst_start, 2 * charge + limiter->patching))
        return false;
    limiter->forced_launches = FORCED_BURST_LAUNCHES;
    limiter->forced_allowance = allowance;
    return true;
}

static bool continues_burst(struct rate_limiter *limiter, double slack, double charge) {
    if (!limiter->forced_launches)
        return slack >= charge;
    limiter->forced_allowance -= charge;
    limiter->forced_launches = limiter->forced_allowance < 0 ? 0 : limiter->forced_launches - 1;
    return limiter->forced_launches > 0;
}

static bool admits_repeat(struct rate_limiter *limiter, double slack, double charge, double now) {
    if (limiter->is_paused) {
        if (slack < burst_allowance(limiter, charge, now) && !force_burst(limiter, charge, now))
            return false;
        limiter->burst_start = now;
        limiter->paused_launches = 0;
    }
    limiter->is_paused = !continues_burst(limiter, slack, charge);
    limiter->refused = charge;
    return !limiter->is_paused;
}

static void enqueue(struct rate_limiter *limiter, double begins, double seconds) {
    double *oldest = &limiter->queued[limiter->launches++ % QUEUED_LAUNCHES];
    limiter->queued_sum += seconds - *oldest;
    *oldest = seconds;
    limiter->busy_until = begins + seconds;
}

/* Returns when the launch will begin. */
static double arrive(struct rate_limiter *limiter, const struct launch_estimate *launch,
                     double now) {
    if (!limiter->launches)
        limiter->start = limiter->last_call = limiter->burst_start = now;
    limiter->credit +=
        limiter->target * launch->native + fmin(launch->warm_up, now - limiter->last_call);
    limiter->last_call = now;
    if (limiter->is_paused && ++limiter->paused_launches == QUEUED_LAUNCHES)
        limiter->burst_end = now;
    return fmin(fmax(limiter->busy_until, now), now + limiter->queued_sum);
}

bool rate_limiter_admits(struct rate_limiter *limiter, const struct launch_estimate *launch,
                         bool is_wanted, double now) {
    double begins = arrive(limiter, launch, now);
    double slack = limiter->credit - (begins + launch->native - limiter->start);
    double charge = SAFETY_FACTOR * launch->added;
    double later = launch->is_first ? 0 : fmax(launch->analysis - launch->added, 0);
    bool is_admitted =
        is_wanted && (launch->is_first || admits_repeat(limiter, slack, charge + later, now));
    limiter->credit -= is_admitted ? later : 0;
    enqueue(limiter, begins, launch->native + (is_admitted ? charge : 0));
    return is_admitted;
}
