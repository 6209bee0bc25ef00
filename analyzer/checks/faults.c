#include "analyzer/checks/faults.h"

static void add_fault(struct findings *findings, struct locations *locations,
                      const struct launch *launch, const struct rt_fault *fault) {
    uint32_t number = map_get(&launch->kernel->code.site_index, fault->site);
    if (!number || fault->block >= launch->layout->blocks ||
        fault->thread >= launch->layout->threads)
        return;
    const struct site *site = &launch->kernel->sites.items[number - 1];
    bool is_local = fault->space != RT_SPACE_SHARED && fault->space != RT_SPACE_GLOBAL;
    struct party party = {site->location, site->operation == RT_OP_STORE || is_atomic(site) ||
                                              (site->operation == RT_OP_ASYNC_COPY &&
                                               fault->space == RT_SPACE_SHARED)};
    struct witness witness = {
        SEVERITY_ERROR,
        party.writes ? "write" : "read",
        .launch = launch,
        .sides = {{party, site->frame, (uint32_t)fault->block, (uint32_t)fault->thread, launch}},
        .address = fault->address,
        .cause = fault->is_misaligned ? CAUSE_MISALIGNED
                 : is_local           ? CAUSE_LOCAL_MEMORY
                                      : NULL};
    struct finding_key key = {CLASS_BOUNDS,
                              is_local ? RT_SPACE_NONE : (uint8_t)fault->space,
                              {party_at_line(locations, witness.sides)}};
    struct finding finding = {key, 1, .witnesses[REACH_GRID] = witness};
    findings_add(findings, &finding, false);
    findings_note_section(findings, &key, launch->section, SEVERITY_ERROR);
}

struct findings find_faults(const struct process *process, struct locations *locations) {
    struct findings findings = {0};
    FOR_EACH (fault, process->faults)
        if (find_launch(process, fault->launch))
            add_fault(&findings, locations, find_launch(process, fault->launch), fault);
    return findings;
}
