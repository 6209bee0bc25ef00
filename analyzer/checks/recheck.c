/* Which candidates are races, and how severe. The clock detector answers each question by one more
 * run, under another assumption. */
#include "analyzer/checks/within_launches.h"
#include "analyzer/clocks/divided_runs.h"
#include "analyzer/clocks/wide_entries.h"

static struct clock_result run_detector(const struct clock_check *check,
                                        struct recheck_division division) {
    return division.is_divided ? detect_in_shares(check, division.threads)
                               : detect_with_wide_entries(check);
}

/* The block that finds by a counter that it is the last may read volatile data without a fence, as
 * the CUDA programming guide does. */
static struct clock_result detect(struct clock_check check, struct recheck_division division) {
    struct clock_result found = run_detector(&check, division);
    struct clock_result counted = {0};
    bool asks_again = found.volatile_races.list.count && found.has_counters;
    if (asks_again) {
        check.finds_unwritten = false;
        check.counters_acquire = true;
        counted = run_detector(&check, division);
    }
    findings_merge(&found.findings, asks_again ? &counted.volatile_races : &found.volatile_races,
                   false);
    findings_release(&found.volatile_races);
    clock_result_release(&counted);
    return found;
}

/* An error that goes away if every read of a flag acquires is a warning. */
static void downgrade_missing_acquires(struct clock_check check, struct recheck_division division,
                                       struct findings *findings) {
    bool has_errors = false;
    FOR_EACH (finding, findings->list) {
        for (size_t reach = 0; reach < REACH_COUNT; reach++) {
            enum severity *severity = &finding->witnesses[reach].severity;
            has_errors |= *severity == SEVERITY_ERROR;
            *severity = *severity == SEVERITY_ERROR ? SEVERITY_WARNING : *severity;
        }
    }
    if (!has_errors)
        return;
    check.always_acquires = true;
    check.finds_unwritten = false;
    struct clock_result remaining = run_detector(&check, division);
    findings_merge(findings, &remaining.findings, false);
    clock_result_release(&remaining);
}

static bool relies_on_uncertain_fence(struct clock_check check, struct recheck_division division,
                                      size_t finding_count) {
    check.skips_uncertain_fences = true;
    struct findings without = detect(check, division).findings;
    bool relies = without.list.count > finding_count;
    findings_release(&without);
    return relies;
}

void confirm_candidates(struct clock_check check, struct recheck_division division, bool may_wait,
                        struct check_result *result) {
    assert(!check.candidates && !result->findings.list.count);
    check.sets_volatile_races_apart = true;
    struct clock_result found = detect(check, division);
    if (found.has_uncertain_fences &&
        relies_on_uncertain_fence(check, division, found.findings.list.count))
        result->gaps |= GAP_UNCERTAIN_FENCE;
    if (found.findings.list.count && may_wait && reads_foreign_flag(check.trace)) {
        result->gaps |= GAP_FOREIGN_FLAG;
        findings_release(&found.findings);
    }
    if (found.has_deferred_acquires)
        downgrade_missing_acquires(check, division, &found.findings);
    result->findings = found.findings;
}
