#include "analyzer/model/findings.h"

#include "analyzer/model/launch.h"

enum {
    PARTY_BITS = 29,
};

uint32_t line_borrowed_by(const struct locations *locations, const struct side *side) {
    return side->launch && side->frame != side->launch->frame
               ? borrowed_line(locations, side->frame, side->launch->frame)
               : 0;
}

struct party party_at_line(struct locations *locations, const struct side *side) {
    uint32_t line = line_borrowed_by(locations, side);
    return line ? (struct party){locate_at_line(locations, side->frame, line), side->party.writes}
                : side->party;
}

struct witness witness_at_lines(const struct locations *locations, const struct finding *finding,
                                const struct witness *witness) {
    struct witness named = *witness;
    const struct party *parties = finding->key.parties;
    for (struct side *side = named.sides; side < named.sides + 2; side++)
        if (!is_same_party(side->party, parties[0]) && !is_same_party(side->party, parties[1]) &&
            line_borrowed_by(locations, side))
            side->frame = line_borrowed_by(locations, side);
    return named;
}

uint64_t finding_number(const struct finding_key *key) {
    uint64_t a = key->parties[0].location * UINT64_C(2) + key->parties[0].writes;
    uint64_t b = key->parties[1].location * UINT64_C(2) + key->parties[1].writes;
    uint64_t pair = a < b ? a << PARTY_BITS | b : b << PARTY_BITS | a;
    return pair << 5 | (uint64_t)key->class_id << 2 | key->space;
}

struct finding *findings_note(struct findings *findings, const struct finding_key *key) {
    uint64_t number = finding_number(key);
    size_t place = map_get(&findings->index, number);
    if (!place) {
        PUSH(findings->list) = (struct finding){.key = *key, .occurrences = 1};
        place = findings->list.count;
        map_put(&findings->index, number, (uint32_t)place);
    }
    return &findings->list.items[place - 1];
}

/* Prefers the more severe witness, then one that is not in doubt, then one in the caller's memory,
 * then the earlier launch and block. */
static bool is_better_witness(const struct witness *candidate, const struct witness *present) {
    if (candidate->severity != present->severity || !candidate->launch || !present->launch)
        return candidate->severity > present->severity;
    if (candidate->is_in_doubt != present->is_in_doubt)
        return present->is_in_doubt;
    if (candidate->is_in_workspace != present->is_in_workspace)
        return present->is_in_workspace;
    if (candidate->launch != present->launch)
        return candidate->launch->ordinal < present->launch->ordinal;
    return candidate->sides[0].block < present->sides[0].block;
}

const struct witness *best_witness(const struct finding *finding) {
    const struct witness *best = &finding->witnesses[REACH_PROCESS];
    for (size_t reach = REACH_PROCESS; reach-- > 0;)
        if (finding->witnesses[reach].severity > best->severity)
            best = &finding->witnesses[reach];
    return best;
}

void findings_add(struct findings *into, const struct finding *source, bool adding) {
    size_t known = into->list.count;
    struct finding *target = findings_note(into, &source->key);
    if (into->list.count > known)
        target->occurrences = source->occurrences;
    else if (adding)
        target->occurrences += source->occurrences;
    for (size_t reach = 0; reach < REACH_COUNT; reach++)
        if (is_better_witness(&source->witnesses[reach], &target->witnesses[reach]))
            target->witnesses[reach] = source->witnesses[reach];
}

static void add_to_section(struct section_findings *sections, struct section_finding added) {
    uint64_t key = digest_chained((struct digest){added.finding}, added.section).low;
    struct section_finding *kept = ITEM_OF(sections->list, sections->index, key);
    if (added.severity >= kept->severity)
        *kept = added;
}

void findings_note_section(struct findings *findings, const struct finding_key *key,
                           uint64_t section, enum severity severity) {
    if (section)
        add_to_section(&findings->sections,
                       (struct section_finding){finding_number(key), (uint32_t)section, severity});
}

void findings_merge_sections(struct findings *into, const struct findings *from) {
    FOR_EACH (each, from->sections.list)
        add_to_section(&into->sections, *each);
}

void findings_merge(struct findings *into, const struct findings *from, bool adding) {
    FOR_EACH (source, from->list)
        findings_add(into, source, adding);
    findings_merge_sections(into, from);
}

void findings_note_single(struct findings *findings, enum hazard_class class_id, uint8_t space,
                          const struct witness *witness) {
    struct finding_key key = {(uint8_t)class_id, space, {witness->sides[0].party}};
    struct witness *kept = &findings_note(findings, &key)->witnesses[REACH_GRID];
    if (witness->severity > kept->severity)
        *kept = *witness;
}

void findings_release(struct findings *findings) {
    RELEASE(findings->list);
    map_release(&findings->index);
    RELEASE(findings->sections.list);
    map_release(&findings->sections.index);
}
