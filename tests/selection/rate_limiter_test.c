/* The rate limiter against a simulated host and GPU, whose true costs it does not know. */
#include "recorder/config/budget/rate_limiter.h"
#include "support/message.h"
#include "tests/support/unit.h"

#include <math.h>

enum {
    KERNELS = 50,
};

struct job {
    double budget;
    unsigned launches;
    unsigned ahead;     /* How many launches the host may have under way. */
    double native;      /* The mean launch, as the profile has it. */
    double slowdown;    /* The mean of what recording truly adds, over native. */
    double misjudgment; /* That truth over the estimate. */
    double patching;    /* At each burst. */
    double idling;      /* Before each launch; the profile has none of it. */
    unsigned selected;  /* Unless 0, only so many kernels are offered. */
    double analysis;    /* Of a launch, over native. */
};

struct outcome {
    double ratio; /* Of the run's time to native. */
    unsigned recorded, bursts, shortest_burst;
    unsigned recorded_late[KERNELS]; /* In the second half. */
};

static void count_launch(struct outcome *outcome, unsigned *burst, bool is_recorded) {
    outcome->recorded += is_recorded;
    outcome->bursts += is_recorded && !*burst;
    if (!is_recorded && *burst && *burst < outcome->shortest_burst)
        outcome->shortest_burst = *burst;
    *burst = is_recorded ? *burst + 1 : 0;
}

static struct outcome simulate(struct job job) {
    static struct rate_limiter limiter;
    struct outcome outcome = {.shortest_burst = UINT32_MAX};
    double ends[QUEUED_LAUNCHES] = {0};
    double now = 0;
    double gpu = 0;
    double native = 0;
    rate_limiter_init(&limiter, job.budget, job.patching);
    for (unsigned i = 0, burst = 0; i < job.launches; i++) {
        unsigned kernel = i % KERNELS;
        double seconds = job.native * (0.2 + 0.4 * (kernel % 5));
        double added = seconds * job.slowdown * (0.25 + 0.5 * (kernel % 4));
        struct launch_estimate launch = {seconds, added / job.misjudgment, i < KERNELS, 0,
                                         seconds * job.analysis};
        bool is_offered = !job.selected || kernel < job.selected;
        now = fmax(now, ends[i % job.ahead]) + job.idling;
        bool is_recorded = rate_limiter_admits(&limiter, &launch, is_offered, 1000 + now);
        assert_true(is_offered || !is_recorded);
        assert_true(is_recorded || !is_offered || !launch.is_first);
        now += is_recorded && !burst && i ? job.patching : 0;
        ends[i % job.ahead] = gpu = fmax(gpu, now) + seconds + (is_recorded ? added : 0);
        native += seconds + job.idling;
        outcome.recorded_late[kernel] += is_recorded && i >= job.launches / 2;
        count_launch(&outcome, &burst, is_recorded);
    }
    outcome.ratio = gpu / native;
    return outcome;
}

static void budget_holds_in_runs_of_any_length(void **state) {
    (void)state;
    static const double budgets[] = {1.2, 3, 10};
    static const double misjudgments[] = {0.2, 1, 5};
    seed_random(1);
    for (unsigned round = 0; round < 400; round++) {
        struct job job = {
            .budget = budgets[random_below(COUNT_OF(budgets))],
            .ahead = one_in(3) ? 1 : 1 + random_below(QUEUED_LAUNCHES),
            .native = 5e-6 * (1 << random_below(16)),
            .slowdown = 0.5 * (1 << random_below(8)),
            .misjudgment = misjudgments[random_below(COUNT_OF(misjudgments))],
        };
        job.patching = one_in(2) ? 0 : 100 * job.native;
        /* The shortest run in which the first launches leave room. */
        double shortest = KERNELS * (1 + job.slowdown / (job.budget - 1));
        job.launches = KERNELS * (unsigned)(shortest / KERNELS * (1 + random_below(20)) + 1);
        struct outcome outcome = simulate(job);
        if (outcome.ratio > job.budget)
            fail_msg("round %u took %g times native, with a budget of %g", round, outcome.ratio,
                     job.budget);
    }
}

static void long_run_uses_its_budget_in_long_bursts(void **state) {
    (void)state;
    static const double misjudgments[] = {0.1, 1, 10};
    for (size_t i = 0; i < COUNT_OF(misjudgments); i++) {
        struct outcome outcome =
            simulate((struct job){3, 600000, QUEUED_LAUNCHES, 1e-4, 30, misjudgments[i], 0.1});
        assert_true(outcome.ratio > 1.9 && outcome.ratio < 2.6);
        assert_true(outcome.recorded / outcome.bursts > (i ? 200 : 20));
        assert_true(outcome.shortest_burst >= 2);
        for (unsigned kernel = 0; kernel < KERNELS; kernel++)
            assert_true(outcome.recorded_late[kernel] > 0);
    }
}

static void cheap_recording_is_not_thinned(void **state) {
    (void)state;
    assert_int_equal(simulate((struct job){3, 5000, 1, 1e-4, 0.2, 1}).recorded, 5000);
    assert_true(simulate((struct job){3, 100000, 500, 1e-4, 1, 1}).recorded > 90000);
}

static void budget_of_one_records_only_first_launches(void **state) {
    (void)state;
    assert_int_equal(simulate((struct job){1, 100000, 1, 1e-4, 5, 1}).recorded, KERNELS);
}

static void idle_program_still_gets_repeats(void **state) {
    (void)state;
    struct outcome outcome = simulate((struct job){3, 200000, 1, 1e-4, 100, 5, 0, 1e-3});
    assert_true(outcome.recorded_late[0] > 0);
    assert_true(outcome.ratio < 1.5);
}

static void omitted_launches_earn_slack(void **state) {
    (void)state;
    struct outcome outcome = simulate((struct job){3, 100000, 1, 1e-4, 10, 1, .selected = 2});
    assert_true(outcome.recorded > 3900);
}

static void analysis_of_repeats_fits_the_budget(void **state) {
    (void)state;
    struct job job = {3, 600000, 100, 1e-4, 30, 1, .analysis = 400};
    double analysis = simulate(job).recorded * job.analysis / job.launches;
    assert_true(analysis > 0.8 && analysis < 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(budget_holds_in_runs_of_any_length),
        cmocka_unit_test(long_run_uses_its_budget_in_long_bursts),
        cmocka_unit_test(cheap_recording_is_not_thinned),
        cmocka_unit_test(budget_of_one_records_only_first_launches),
        cmocka_unit_test(idle_program_still_gets_repeats),
        cmocka_unit_test(omitted_launches_earn_slack),
        cmocka_unit_test(analysis_of_repeats_fits_the_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
