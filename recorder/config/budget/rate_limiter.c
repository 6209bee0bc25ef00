#include "recorder/config/budget/rate_limiter.h"

#include <assert.h>
#include <float.h>
#include <math.h>

/* Of the slowdown that the budget allows. The rest is for what no clock here sees, such as the
 * Sanitizer API's own work. */
#define USED_SHARE 0.8

/* A burst waits for a share of all that the run has earned, since the run may end right after it.
 */
#define BURST_SHARE 0.125
#define LARGEST_BURST_SECONDS 5.0

struct rate_limiter rate_limiter_for(double budget) {
    return (struct rate_limiter){USED_SHARE * (budget - 1)};
}

static void count_until(struct rate_limiter *limiter, double now) {
    if (limiter->counted_at > 0)
        *(limiter->in_flight || limiter->working ? &limiter->spent : &limiter->native) +=
            fmax(now - limiter->counted_at, 0);
    limiter->counted_at = fmax(now, limiter->counted_at);
}

static bool has_credit_for(struct rate_limiter *limiter, double charge) {
    double earned = limiter->earning * limiter->native;
    double credit = earned - limiter->spent - limiter->reserved;
    double burst = fmin(BURST_SHARE * earned, LARGEST_BURST_SECONDS);
    if (limiter->is_paused && credit <= fmax(burst, 2 * fmax(charge, limiter->refused)))
        return false;
    limiter->is_paused = credit < charge;
    limiter->refused = charge;
    return !limiter->is_paused;
}

struct admission rate_limiter_admit(struct rate_limiter *limiter, struct launch_cost *cost,
                                    double now) {
    count_until(limiter, now);
    double charge = fmax(cost->recorded - (1 + limiter->earning) * cost->native, 0);
    if (is_first_pending(cost) || (cost->has_first && !has_credit_for(limiter, charge)))
        return (struct admission){0};
    cost->has_first = true;
    limiter->reserved += charge;
    return (struct admission){cost, charge};
}

void rate_limiter_withdraw(struct rate_limiter *limiter, const struct admission *admission) {
    limiter->reserved -= admission->reserved;
    admission->cost->has_first = admission->cost->recorded > 0;
}

void rate_limiter_begin(struct rate_limiter *limiter, struct admission *admission, double now) {
    count_until(limiter, now);
    limiter->in_flight++;
    admission->began = now;
}

void rate_limiter_end(struct rate_limiter *limiter, const struct admission *admission, double now) {
    assert(limiter->in_flight > 0);
    count_until(limiter, now);
    struct launch_cost *cost = admission->cost;
    cost->recorded = fmax(now - fmax(admission->began, limiter->last_end), DBL_MIN);
    double native = fmin(cost->native, cost->recorded);
    limiter->native += native;
    limiter->spent -= native;
    limiter->reserved -= admission->reserved;
    limiter->last_end = now;
    limiter->in_flight--;
}

/* Before the first launch there is nothing to pay from, and no budget to keep. */
void rate_limiter_count_work(struct rate_limiter *limiter, int change, double now) {
    if (limiter->counted_at > 0)
        count_until(limiter, now);
    limiter->working += change;
}
