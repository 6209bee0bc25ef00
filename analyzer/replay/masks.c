#include "analyzer/replay/access_checks.h"

#include "support/message.h"

/* Libraries shuffle from absent lanes, and then discard the value in ways that no trace shows. */
static enum severity severity_of(const struct checked_block *block, uint32_t site,
                                 enum rt_mask_fault fault) {
    const struct site *at = site == NO_SITE ? NULL : &block->facts->table->sites.items[site];
    if (at && at->is_foreign)
        return SEVERITY_INFO;
    if (fault != RT_MASK_LACKS_SOURCE)
        return SEVERITY_ERROR;
    bool is_in_toolkit = at && block->locations->is_system.items[at->frame] &&
                         !is_users_code(block->locations, at->frame);
    return is_in_toolkit ? SEVERITY_INFO : SEVERITY_WARNING;
}

void check_mask(const struct checked_block *block, unsigned warp, const struct rt_event *event,
                uint32_t site) {
    static const char *const causes[] = {[RT_MASK_LACKS_LANES] = CAUSE_UNNAMED_LANE,
                                         [RT_MASK_AWAITS_OTHERS] = CAUSE_ABSENT_LANE,
                                         [RT_MASK_LACKS_SOURCE] = CAUSE_ABSENT_SOURCE};
    bool is_syncwarp = event->kind == RT_EVENT_SYNCWARP;
    uint32_t lanes = event->shape.lanes & ~(is_syncwarp ? (uint32_t)event->operands[0] : 0);
    if (!lanes)
        return;
    struct witness witness =
        witness_of_thread(block, site, warp * RT_WARP_LANES + (uint32_t)__builtin_ctz(lanes));
    witness.kind = "mask";
    if (!is_syncwarp) {
        witness.severity = severity_of(block, site, (enum rt_mask_fault)event->argument);
        witness.cause = event->argument < COUNT_OF(causes) ? causes[event->argument] : NULL;
    }
    findings_note_single(&block->result->findings, CLASS_BARRIER, RT_SPACE_NONE, &witness);
}
