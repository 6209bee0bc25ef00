/* The rate limiter against a simulated host and GPU. */
#include "recorder/config/budget/rate_limiter.h"
#include "support/message.h"
#include "tests/support/unit.h"

#include <math.h>

enum {
    KERNELS = 50,
    MOST_AHEAD = 1024,
};

struct job {
    double budget;
    unsigned launches;
    unsigned ahead;  /* How many launches the host may have under way. */
    double native;   /* The mean launch. */
    double slowdown; /* The mean of what recording adds, over native. */
    double patching; /* At each burst. */
    double idling;   /* Before each launch. */
    double noise;    /* Recording a launch costs up to this much more or less, as a share. */
    bool has_profile;
    double following; /* The recorder's work for each launch. */
};

struct outcome {
    double ratio; /* Of the run's time to native. */
    unsigned recorded, bursts;
    unsigned recorded_late[KERNELS]; /* In the second half. */
};

struct run {
    struct rate_limiter limiter;
    struct launch_cost costs[KERNELS];
    struct queued {
        double end;
        struct admission admission;
    } queue[MOST_AHEAD];
    unsigned ended;
};

static void end_launches(struct run *run, unsigned submitted, double now) {
    for (; run->ended < submitted && run->queue[run->ended % MOST_AHEAD].end <= now; run->ended++) {
        const struct queued *launch = &run->queue[run->ended % MOST_AHEAD];
        if (launch->admission.cost)
            rate_limiter_end(&run->limiter, &launch->admission, launch->end);
    }
}

static struct outcome simulate(struct job job) {
    static struct run run;
    run = (struct run){rate_limiter_for(job.budget)};
    struct outcome outcome = {0};
    double now = 1;
    double gpu = 1;
    double native = 0;
    bool was_recorded = true;
    for (unsigned i = 0; i < job.launches; i++) {
        unsigned kernel = i % KERNELS;
        double seconds = job.native * (0.2 + 0.4 * (kernel % 5));
        double added = seconds * job.slowdown * (0.25 + 0.5 * (kernel % 4)) *
                       (1 + job.noise * (random_below(3) - 1.0));
        run.costs[kernel].native = job.has_profile ? seconds : 0;
        now = fmax(now, i < job.ahead ? 0 : run.queue[(i - job.ahead) % MOST_AHEAD].end);
        now += job.idling;
        end_launches(&run, i, now);
        rate_limiter_count_work(&run.limiter, 1, now);
        now += job.following;
        end_launches(&run, i, now);
        rate_limiter_count_work(&run.limiter, -1, now);
        struct admission admission = rate_limiter_admit(&run.limiter, &run.costs[kernel], now);
        bool is_recorded = admission.cost;
        assert_true(is_recorded || i >= KERNELS);
        if (is_recorded && !was_recorded) {
            outcome.bursts++;
            now = fmax(now, job.patching > 0 ? gpu : 0);
            end_launches(&run, i, now);
            rate_limiter_count_work(&run.limiter, 1, now);
            now += job.patching;
            rate_limiter_count_work(&run.limiter, -1, now);
        }
        if (is_recorded)
            rate_limiter_begin(&run.limiter, &admission, now);
        gpu = fmax(gpu, now) + seconds + (is_recorded ? added : 0);
        run.queue[i % MOST_AHEAD] = (struct queued){gpu, admission};
        native += seconds + job.idling;
        outcome.recorded += is_recorded;
        outcome.recorded_late[kernel] += is_recorded && i >= job.launches / 2;
        was_recorded = is_recorded;
    }
    outcome.ratio = (gpu - 1) / native;
    return outcome;
}

static void budget_holds_in_runs_of_any_length(void **state) {
    (void)state;
    static const double budgets[] = {1.2, 1.5, 3, 10};
    seed_random(1);
    for (unsigned round = 0; round < 400; round++) {
        struct job job = {
            .budget = budgets[random_below(COUNT_OF(budgets))],
            .ahead = one_in(3) ? 1 : 1 + random_below(MOST_AHEAD),
            .native = 5e-6 * (1 << random_below(16)),
            .slowdown = 0.5 * (1 << random_below(10)),
            .noise = one_in(2) ? 0 : 0.5,
            .has_profile = one_in(2),
        };
        /* The shortest run in which the first launches leave room. */
        double shortest = KERNELS * (1 + 1.25 * job.slowdown / (job.budget - 1));
        job.launches = KERNELS * (unsigned)(shortest / KERNELS * (1 + random_below(5)) + 1);
        job.patching = one_in(2) ? 0 : job.native * job.launches * (job.budget - 1) / 20;
        struct outcome outcome = simulate(job);
        if (outcome.ratio > job.budget)
            fail_msg("round %u took %g times native, with a budget of %g", round, outcome.ratio,
                     job.budget);
    }
}

static void long_run_uses_its_budget_in_long_bursts(void **state) {
    (void)state;
    for (unsigned ahead = 1; ahead <= MOST_AHEAD; ahead *= 32) {
        struct outcome outcome = simulate((struct job){3, 600000, ahead, 1e-4, 30, 0.1, 0, 0.5});
        assert_true(outcome.ratio > 2.2 && outcome.ratio < 2.7);
        assert_true(outcome.recorded / outcome.bursts > 200);
        for (unsigned kernel = 0; kernel < KERNELS; kernel++)
            assert_true(outcome.recorded_late[kernel] > 0);
    }
}

static void work_on_the_host_is_part_of_the_budget(void **state) {
    (void)state;
    struct outcome outcome = simulate((struct job){.budget = 1.5,
                                                   .launches = 600000,
                                                   .ahead = 1,
                                                   .native = 1e-6,
                                                   .slowdown = 100,
                                                   .idling = 2e-5,
                                                   .following = 6e-6});
    assert_true(outcome.ratio > 1.3 && outcome.ratio <= 1.5);
}

static void profile_shows_that_recording_is_cheap(void **state) {
    (void)state;
    struct job job = {3, 100000, 100, 1e-4, 0.2};
    assert_in_range(simulate(job).recorded, 40000, 70000);
    job.has_profile = true;
    assert_true(simulate(job).recorded > 99000);
}

static void budget_of_one_records_only_first_launches(void **state) {
    (void)state;
    assert_int_equal(simulate((struct job){1, 100000, 1, 1e-4, 5}).recorded, KERNELS);
}

static void idle_time_pays_for_recording(void **state) {
    (void)state;
    assert_true(simulate((struct job){3, 20000, 1, 1e-4, 10, 0, 1e-3}).recorded > 19000);
}

static void withdrawn_first_launch_leaves_the_next_one_first(void **state) {
    (void)state;
    struct rate_limiter limiter = rate_limiter_for(1);
    struct launch_cost cost = {0};
    struct admission first = rate_limiter_admit(&limiter, &cost, 1);
    assert_null(rate_limiter_admit(&limiter, &cost, 2).cost);
    rate_limiter_withdraw(&limiter, &first);
    assert_non_null(rate_limiter_admit(&limiter, &cost, 3).cost);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(budget_holds_in_runs_of_any_length),
        cmocka_unit_test(long_run_uses_its_budget_in_long_bursts),
        cmocka_unit_test(work_on_the_host_is_part_of_the_budget),
        cmocka_unit_test(profile_shows_that_recording_is_cheap),
        cmocka_unit_test(budget_of_one_records_only_first_launches),
        cmocka_unit_test(idle_time_pays_for_recording),
        cmocka_unit_test(withdrawn_first_launch_leaves_the_next_one_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
