#include "recorder/config/budget/rate_limiter.h"

#include <math.h>

/* Of what the budget allows beyond native time. The profile's own times are a little too long. */
#define AIMED_SHARE 0.6
#define CAUTION 3.0 /* Estimates are charged this many times. */

/* A burst's allowance is a share of the run so far, since the run may end right after it. */
#define BURST_SHARE 0.125
#define LARGEST_BURST_SECONDS 5.0
#define BURST_PER_PATCHING (4 * CAUTION)

#define GLIMPSE_SHARE 0.125 /* Of what the aim allows beyond native time. */

enum {
    GLIMPSE_LAUNCHES = 64,
};

double aim_of_budget(double budget) {
    return 1 + AIMED_SHARE * (budget - 1);
}

void pacer_init(struct pacer *pacer, double budget, double patching) {
    *pacer = (struct pacer){.aim = aim_of_budget(budget), .patching = patching};
}

static double burst_allowance(const struct pacer *pacer, double charge, double now) {
    double allowance = fmin(BURST_SHARE * (now - pacer->start), LARGEST_BURST_SECONDS);
    allowance = fmax(allowance, BURST_PER_PATCHING * pacer->patching);
    return fmax(allowance, 2 * fmax(charge, pacer->refused));
}

/* A program that idles more than it did in the profile, or runs other kernels, never has slack.
 * It still gets a few launches, after rests that dwarf all that the last burst can have cost. */
static bool begin_glimpse(struct pacer *pacer, double charge, double now) {
    double allowance = GLIMPSE_SHARE * (pacer->aim - 1) * (now - pacer->burst_start);
    if (pacer->rested_launches <= QUEUED_LAUNCHES ||
        allowance < fmax(pacer->burst_seen - pacer->burst_start, 2 * charge + pacer->patching))
        return false;
    pacer->glimpse_launches = GLIMPSE_LAUNCHES;
    pacer->glimpse_allowance = allowance;
    return true;
}

static bool goes_on(struct pacer *pacer, double slack, double charge) {
    if (!pacer->glimpse_launches)
        return slack >= charge;
    pacer->glimpse_allowance -= charge;
    pacer->glimpse_launches = pacer->glimpse_allowance < 0 ? 0 : pacer->glimpse_launches - 1;
    return pacer->glimpse_launches > 0;
}

static bool admits_repeat(struct pacer *pacer, double slack, double charge, double now) {
    if (pacer->is_resting) {
        if (slack < burst_allowance(pacer, charge, now) && !begin_glimpse(pacer, charge, now))
            return false;
        pacer->burst_start = now;
        pacer->rested_launches = 0;
    }
    pacer->is_resting = !goes_on(pacer, slack, charge);
    pacer->refused = charge;
    return !pacer->is_resting;
}

static void enqueue(struct pacer *pacer, double begins, double seconds) {
    double *oldest = &pacer->queued[pacer->launches++ % QUEUED_LAUNCHES];
    pacer->queued_sum += seconds - *oldest;
    *oldest = seconds;
    pacer->busy_until = begins + seconds;
}

/* Returns when the launch will begin. */
static double arrive(struct pacer *pacer, const struct paced_launch *launch, double now) {
    if (!pacer->launches)
        pacer->start = pacer->last_call = pacer->burst_start = now;
    pacer->earned += pacer->aim * launch->native + fmin(launch->warm_up, now - pacer->last_call);
    pacer->last_call = now;
    if (pacer->is_resting && ++pacer->rested_launches == QUEUED_LAUNCHES)
        pacer->burst_seen = now;
    return fmin(fmax(pacer->busy_until, now), now + pacer->queued_sum);
}

bool pacer_admits(struct pacer *pacer, const struct paced_launch *launch, double now) {
    double begins = arrive(pacer, launch, now);
    double slack = pacer->earned - (begins + launch->native - pacer->start);
    double charge = CAUTION * launch->added;
    double later = launch->is_first ? 0 : fmax(launch->analysis - launch->added, 0);
    bool is_admitted = launch->is_first || admits_repeat(pacer, slack, charge + later, now);
    pacer->earned -= is_admitted ? later : 0;
    enqueue(pacer, begins, launch->native + (is_admitted ? charge : 0));
    return is_admitted;
}

void pacer_passes_over(struct pacer *pacer, const struct paced_launch *launch, double now) {
    enqueue(pacer, arrive(pacer, launch, now), launch->native);
}
