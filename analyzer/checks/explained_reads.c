#include "analyzer/checks/within_launches.h"

#include "analyzer/replay/access_checks.h"

void mark_reads_in_doubt(struct findings *findings, uint32_t gaps,
                         const struct ranges *candidates) {
    FOR_EACH (finding, findings->list) {
        struct witness *witness = &finding->witnesses[REACH_GRID];
        struct range word = {witness->address, witness->address + GLOBAL_WORD_BYTES};
        witness->is_in_doubt = finding->key.class_id == CLASS_UNINIT &&
                               (gaps_hide_writes(gaps) || (finding->key.space == RT_SPACE_GLOBAL &&
                                                           ranges_overlap(candidates, word)));
    }
}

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
    return best_witness(read)->is_in_doubt;
}

void drop_explained_reads(struct findings *findings) {
    struct findings kept = {0};
    FOR_EACH (finding, findings->list)
        if (finding->key.class_id != CLASS_UNINIT || !is_explained(findings, finding))
            findings_add(&kept, finding, true);
    findings_release(findings);
    *findings = kept;
}
