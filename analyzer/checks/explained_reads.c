#include "analyzer/checks/explained_reads.h"

#include "analyzer/replay/unwritten_reads.h"

/* An info only shares the line: it never stands for a read that came too early. */
static bool may_be_race_of(const struct finding *race, const struct finding *read) {
    uint32_t location = read->key.parties[0].location;
    return race->key.class_id == CLASS_RACE && race->key.space == read->key.space &&
           (race->key.parties[0].location == location ||
            race->key.parties[1].location == location) &&
           best_witness(race)->severity > SEVERITY_INFO;
}

static bool is_explained(const struct findings *findings, const struct finding *read) {
    FOR_EACH (race, findings->list)
        if (may_be_race_of(race, read))
            return true;
    const struct witness *witness = best_witness(read);
    return gaps_hide_writes(witness->launch->gaps) ||
           (read->key.space == RT_SPACE_GLOBAL &&
            ranges_touch(&witness->launch->suspects,
                         (struct range){witness->address, witness->address + GLOBAL_WORD_BYTES}));
}

void drop_explained_reads(struct kernel *kernel) {
    struct findings kept = {0};
    FOR_EACH (finding, kernel->findings.list)
        if (finding->key.class_id != CLASS_UNINIT || !is_explained(&kernel->findings, finding))
            findings_add(&kept, finding, true);
    findings_release(&kernel->findings);
    kernel->findings = kept;
}
