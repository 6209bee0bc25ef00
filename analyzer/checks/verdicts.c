#include "analyzer/checks/verdicts.h"

/* An error that goes away if every read of a flag acquires is a warning. */
static void soften_missing_acquires(struct playback playback) {
    struct findings *findings = playback.findings;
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
    struct findings remaining = {0};
    playback.always_acquires = true;
    playback.findings = &remaining;
    play_script(&playback);
    findings_merge(findings, &remaining, false);
    findings_release(&remaining);
}

static bool relies_on_uncertain_fence(struct playback playback) {
    bool has_any = false;
    FOR_EACH (move, playback.script->moves)
        has_any |= move->kind == MOVE_FENCE && move->fence.is_uncertain;
    if (!has_any)
        return false;
    size_t count = playback.findings->list.count;
    struct findings without = {0};
    playback.doubts_fences = true;
    playback.findings = &without;
    play_script(&playback);
    bool relies = without.list.count > count;
    findings_release(&without);
    return relies;
}

uint32_t reach_verdict(struct playback playback, bool may_wait) {
    play_script(&playback);
    uint32_t gaps = relies_on_uncertain_fence(playback) ? GAP_UNCERTAIN_FENCE : 0;
    if (playback.findings->list.count && may_wait && playback.reads_foreign_flag) {
        gaps |= GAP_FOREIGN_FLAG;
        findings_release(playback.findings);
    }
    soften_missing_acquires(playback);
    return gaps;
}
