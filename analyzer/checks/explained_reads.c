#include "analyzer/checks/within_launches.h"

#include "analyzer/replay/access_checks.h"

void mark_reads_in_doubt(struct findings *findings, uint32_t gaps,
                         const struct ranges *candidates) {
    FOR_EACH (finding, findings->list) {
        if (finding->key.class_id != CLASS_UNINIT)
            continue;
        struct witness *witness = &finding->witnesses[REACH_GRID];
        struct range word = {witness->address, witness->address + GLOBAL_WORD_BYTES};
        witness->is_in_doubt = gaps_hide_writes(gaps) || (finding->key.space == RT_SPACE_GLOBAL &&
                                                          ranges_overlap(candidates, word));
        finding->witnesses[CERTAIN_READ].is_in_doubt = gaps_hide_writes(gaps);
    }
}

/* Whether the finding's location races with another that is no exit. An info only shares the line.
 * For a read, the other must be a write that it should have followed. That is none of its own line,
 * nor the one by which its thread updates the bytes, as in `*sum += x`. */
static bool has_race(const struct findings *findings, const struct finding *finding) {
    uint32_t reader = finding->witnesses[REACH_GRID].sides[0].party.location;
    uint32_t location =
        finding->key.class_id == CLASS_UNINIT && reader ? reader : finding->key.parties[0].location;
    uint32_t update = finding->witnesses[REACH_GRID].sides[1].party.location;
    FOR_EACH (race, findings->list) {
        const struct party *parties = race->key.parties;
        struct party other = parties[parties[0].location == location];
        bool explains = finding->key.class_id != CLASS_UNINIT ||
                        (other.writes && other.location != location && other.location != update);
        if (race->key.class_id == CLASS_RACE && race->key.space == finding->key.space &&
            (parties[0].location == location || parties[1].location == location) &&
            other.location && explains && best_witness(race)->severity > SEVERITY_INFO)
            return true;
    }
    return false;
}

/* Leaves the read with one witness, or with none if it is explained. */
static void choose_witness(const struct findings *findings, struct finding *read) {
    struct witness *first = &read->witnesses[REACH_GRID];
    struct witness certain = read->witnesses[CERTAIN_READ];
    read->witnesses[CERTAIN_READ] = (struct witness){0};
    if (first->is_in_doubt || has_race(findings, read))
        *first = certain.is_in_doubt ? (struct witness){0} : certain;
    first->sides[1] = (struct side){0};
}

void drop_explained_findings(struct findings *findings) {
    struct findings kept = {0};
    FOR_EACH (finding, findings->list) {
        if (finding->key.class_id == CLASS_UNINIT)
            choose_witness(findings, finding);
        const struct witness *witness = best_witness(finding);
        if (witness->severity && !(has_cause(witness, CAUSE_EXIT) && has_race(findings, finding)))
            findings_add(&kept, finding, true);
    }
    findings_merge_sections(&kept, findings);
    findings_release(findings);
    *findings = kept;
}
