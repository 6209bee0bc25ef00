#include "analyzer/accesses/races.h"

void check_result_release(struct check_result *result) {
    findings_release(&result->findings);
    RELEASE(result->candidates.list);
    RELEASE(result->global_spans.list);
    RELEASE(result->uses.list);
    map_release(&result->uses.index);
    *result = (struct check_result){0};
}

struct witness witness_of_thread(const struct checked_block *block, uint32_t site,
                                 uint32_t thread) {
    struct side side = {.block = block->index, .thread = thread, .launch = block->facts->launch};
    if (site != NO_SITE) {
        side.party.location = block->facts->table->sites.items[site].location;
        side.frame = block->facts->table->sites.items[site].frame;
    }
    return (struct witness){SEVERITY_ERROR, .launch = side.launch, .sides = {side}};
}

struct witness witness_of_lane(const struct checked_block *block, const struct access *access,
                               unsigned lane, uint64_t address) {
    struct witness witness = witness_of_thread(block, usage_site_index(access->usage),
                                               access->warp * RT_WARP_LANES + lane);
    witness.address = address % SHARED_BASE;
    return witness;
}

bool may_race_globally(const struct launch_facts *facts, const struct access *access) {
    const struct site *site = usage_site(facts->table, access->usage);
    enum footprint_part part =
        footprint_part_of(site, is_write(access) ? RT_ACCESS_WRITE : RT_ACCESS_READ);
    struct range extent = extent_of_access(access);
    return part == FOOTPRINT_WRITES ||
           footprint_may_conflict(&facts->summary->footprint, part, extent) ||
           (facts->summary->mixed.list.count && ranges_overlap(&facts->summary->mixed, extent));
}

static void put_writer_first(struct race *race) {
    if (usage_mode(race->spans[0]->usage) != MODE_READ)
        return;
    struct race given = *race;
    for (size_t i = 0; i < 2; i++) {
        race->spans[i] = given.spans[1 - i];
        race->blocks[i] = given.blocks[1 - i];
    }
}

static enum rt_scope scope_between(const struct race *race) {
    if (race->reach < REACH_GRID)
        return RT_SCOPE_BLOCK;
    if (race->address >= SHARED_BASE)
        return scope_between_peers(race->facts->table);
    return share_cluster(race->facts->launch, race->blocks[0], race->blocks[1]) ? RT_SCOPE_CLUSTER
                                                                                : RT_SCOPE_DEVICE;
}

const char *cause_of(const struct race *race) {
    if (!race->cause && severity_of_race(race) == SEVERITY_INFO)
        return excuse_of(race->facts->table, race->spans[0]->usage, race->spans[1]->usage,
                         race->reach);
    return race->cause ? race->cause
                       : cause_of_race(race->facts->table, race->spans[0]->usage,
                                       race->spans[1]->usage, race->reach, scope_between(race));
}

enum severity severity_of_race(const struct race *race) {
    if (race->severity)
        return race->severity;
    return judge_race(race->facts->table, race->spans[0]->usage, race->spans[1]->usage,
                      race->is_pending ? REACH_BLOCK : race->reach, scope_between(race),
                      race->same_lanes);
}

struct witness *note_race(struct findings *findings, struct race *race) {
    assert(race->reach == REACH_GRID || race->blocks[0] == race->blocks[1]);
    const struct site_table *table = race->facts->table;
    enum severity severity = severity_of_race(race);
    if (severity == SEVERITY_NONE)
        return NULL;
    if (race->candidates && severity > SEVERITY_INFO) {
        ranges_add(race->candidates,
                   common_range(range_of_span(race->spans[0]), range_of_span(race->spans[1])));
        return NULL;
    }
    put_writer_first(race);
    struct finding_key key = {
        .class_id = CLASS_RACE,
        .space = (uint8_t)space_of(race->address),
        .parties = {usage_party(table, race->spans[0]->usage),
                    usage_party(table, race->spans[1]->usage)},
    };
    assert(key.parties[0].writes);
    struct witness *witness = &findings_note(findings, &key)->witnesses[race->reach];
    if (witness->severity >= severity)
        return NULL;
    *witness = (struct witness){
        .severity = severity,
        .kind = key.parties[1].writes ? "WAW" : "RAW",
        .launch = race->facts->launch,
        .address = race->address % SHARED_BASE,
        .cause = cause_of(race),
    };
    for (size_t i = 0; i < 2; i++)
        witness->sides[i] = (struct side){
            key.parties[i], usage_site(table, race->spans[i]->usage)->frame, race->blocks[i],
            thread_at(race->spans[i], race->address), race->facts->launch};
    return witness;
}

void note_race_with_exit(struct findings *findings, const struct race *race) {
    const struct span *span = race->spans[0];
    if (race->candidates) {
        ranges_add(race->candidates, range_of_span(span));
        return;
    }
    const struct launch *launch = race->facts->launch;
    struct finding_key key = {
        CLASS_RACE, RT_SPACE_SHARED, {usage_party(race->facts->table, span->usage), {0, true}}};
    struct witness *witness =
        &findings_note(findings, &key)
             ->witnesses[race->reach == REACH_GRID ? REACH_GRID : REACH_BLOCK];
    if (!witness->severity)
        *witness = (struct witness){
            SEVERITY_ERROR,
            key.parties[0].writes ? "WAW" : "WAR",
            .launch = launch,
            .sides = {{key.parties[0], usage_site(race->facts->table, span->usage)->frame,
                       race->blocks[0], span->thread, launch},
                      {key.parties[1], .block = race->blocks[1], .launch = launch}},
            .address = race->address % SHARED_BASE,
            .cause = CAUSE_EXIT};
}

void turn_into_war(struct witness *witness) {
    struct side writer = witness->sides[0];
    witness->sides[0] = witness->sides[1];
    witness->sides[1] = writer;
    witness->kind = "WAR";
}

void order_by_code(struct witness *witness, const struct locations *locations) {
    const struct rt_frame *frames = locations->frames.items;
    if (!witness->sides[1].party.writes &&
        frames[witness->sides[1].frame].offset < frames[witness->sides[0].frame].offset)
        turn_into_war(witness);
}
