/* Decides which launches fit into a budget, which is a multiple of the program's native time.
 *
 * It is a token bucket that counts seconds, and knows only the clock. Time in which no recorded
 * launch is in flight, and the recorder does no work, counts as native and earns a multiple of
 * itself. All other time is spent.
 * That overstates the cost, since a recorded launch would also have taken some time natively, and
 * only a profile tells how much.
 *
 * The first launch of each kernel and shape is always recorded, and shows what the next will cost.
 * Launches are asynchronous, so that much is reserved for each until it has ended. Later ones are
 * recorded in bursts: while there is credit, and then not until there is enough for another burst.
 * A wrong reservation changes the length of a burst, and not the total. */
#ifndef RACETAPE_BUDGET_RATE_LIMITER_H
#define RACETAPE_BUDGET_RATE_LIMITER_H

#include <stdbool.h>

/* Of one kernel and shape. All times are seconds. */
struct launch_cost {
    double native;   /* By the profile, or 0. */
    double recorded; /* Of the last one that has ended, or 0. */
    bool has_first;
};

static inline bool is_first_pending(const struct launch_cost *cost) {
    return cost->has_first && cost->recorded <= 0;
}

/* Of a launch that is to be recorded. */
struct admission {
    struct launch_cost *cost; /* NULL if there is none. */
    double reserved, began;
};

struct rate_limiter {
    double earning;    /* For each native second. */
    double counted_at; /* 0 before the first launch. */
    double native, spent, reserved;
    unsigned in_flight;
    int working;
    double last_end;
    bool is_paused;
    double refused; /* The cost of the launch that ended the last burst. */
};

struct rate_limiter rate_limiter_for(double budget);

/* An admission is then either withdrawn, or begun and ended. */
struct admission rate_limiter_admit(struct rate_limiter *limiter, struct launch_cost *cost,
                                    double now);
void rate_limiter_withdraw(struct rate_limiter *limiter, const struct admission *admission);
void rate_limiter_begin(struct rate_limiter *limiter, struct admission *admission, double now);
void rate_limiter_end(struct rate_limiter *limiter, const struct admission *admission, double now);

/* One of the program's threads begins work for the recorder, with 1, or ends it, with -1. */
void rate_limiter_count_work(struct rate_limiter *limiter, int change, double now);

#endif
