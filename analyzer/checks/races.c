#include "analyzer/checks/races.h"

#include "analyzer/checks/accesses.h"

static void put_writer_first(struct race *race) {
    if (usage_mode(race->spans[0]->usage) != MODE_READ)
        return;
    struct race given = *race;
    for (size_t i = 0; i < 2; i++) {
        race->spans[i] = given.spans[1 - i];
        race->blocks[i] = given.blocks[1 - i];
    }
}

struct witness *note_race(struct findings *findings, struct race *race) {
    const struct kernel *kernel = race->launch->kernel;
    enum severity severity = race->is_certain
                                 ? SEVERITY_ERROR
                                 : judge_race(kernel, race->spans[0]->usage, race->spans[1]->usage,
                                              race->reach, race->same_lanes);
    if (severity == SEVERITY_NONE)
        return NULL;
    put_writer_first(race);
    struct finding_key key = {
        .class_id = CLASS_RACE,
        .space = (uint8_t)space_of(race->address),
        .parties = {usage_party(kernel, race->spans[0]->usage),
                    usage_party(kernel, race->spans[1]->usage)},
    };
    struct witness *witness = &findings_note(findings, &key)->witnesses[race->reach];
    if (witness->severity >= severity)
        return NULL;
    *witness = (struct witness){
        .severity = severity,
        .kind = key.parties[1].writes ? "WAW" : "RAW",
        .launch = race->launch,
        .address = race->address % SHARED_BASE,
    };
    for (size_t i = 0; i < 2; i++)
        witness->sides[i] =
            (struct side){key.parties[i], usage_site(kernel, race->spans[i]->usage)->frame,
                          race->blocks[i], thread_at(race->spans[i], race->address), race->launch};
    return witness;
}

void turn_into_war(struct witness *witness) {
    struct side writer = witness->sides[0];
    witness->sides[0] = witness->sides[1];
    witness->sides[1] = writer;
    witness->kind = "WAR";
}
