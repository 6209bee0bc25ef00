#include "analyzer/database/rows.h"

#include "analyzer/database/causes.h"
#include "analyzer/database/fingerprints.h"
#include "analyzer/database/variables.h"
#include "analyzer/explain/wording.h"
#include "analyzer/model/public_names.h"

#include <inttypes.h>
#include <stdio.h>

static const char *const class_names[] = {"race", "barrier", "api", "uninit", "bounds", "leak"};
static const char *const severity_names[] = {"", "info", "warning", "error"};
static const char *const owner_names[] = {"user", "caller", "library"};
static const char *const reach_names[] = {"lanes", "warps", "blocks", "launches"};

struct row {
    const struct finding *finding;
    const struct witness *witness;
    const struct rt_frame *places[2]; /* A borrowed line is one too. */
    struct heat heat;
    bool has_samples;
};

/* Where neither side comes first by its role, the one that stands first in the source does. */
static void order_sides(const struct locations *locations, const struct finding *finding,
                        struct witness *witness) {
    struct side *sides = witness->sides;
    const struct witness named = witness_at_lines(locations, finding, witness);
    const struct rt_frame *frames = locations->frames.items;
    if (sides[1].party.location && sides[0].party.writes == sides[1].party.writes &&
        compare_places(&frames[user_frame(locations, named.sides[0].frame)],
                       &frames[user_frame(locations, named.sides[1].frame)]) > 0) {
        struct side first = sides[1];
        sides[1] = sides[0];
        sides[0] = first;
        witness->is_swapped = true;
    }
}

static int compare_rows(const void *left, const void *right) {
    const struct row *a = left;
    const struct row *b = right;
    int order = COMPARE(b->witness->severity, a->witness->severity);
    order = order ? order : COMPARE(b->heat.nanoseconds, a->heat.nanoseconds);
    order = order ? order : COMPARE(b->heat.samples, a->heat.samples);
    order = order ? order : compare_places(a->places[0], b->places[0]);
    order = order ? order : compare_places(a->places[1], b->places[1]);
    return order ? order
                 : COMPARE(finding_number(&a->finding->key), finding_number(&b->finding->key));
}

static const char *role_of(enum hazard_class class_id, const struct side *side) {
    if (class_id == CLASS_BARRIER || class_id == CLASS_API || class_id == CLASS_LEAK)
        return class_id == CLASS_BARRIER ? "barrier" : "call";
    return side->party.writes ? "write" : "read";
}

static size_t side_count(const struct finding_key *key) {
    return key->class_id == CLASS_RACE || key->parties[1].location ? 2 : 1;
}

static struct value launch_row(const struct launch *launch) {
    return number_if(launch, launch ? launch->ordinal : 0);
}

static struct value stream_of_side(struct row_writer *writer, const struct witness *witness,
                                   size_t side) {
    const struct explanation *explanation = witness->explanation;
    if (!explanation || !explanation->process)
        return (struct value){0};
    return stream_number(writer, explanation->process,
                         explanation->works[side ^ witness->is_swapped].stream);
}

/* Returns its variable, without the name. */
static struct variable write_witness(struct row_writer *writer, uint64_t id,
                                     const struct finding *finding, const struct witness *witness) {
    const struct launch *launch = witness->launch;
    const struct rt_clash *clash = witness->clash;
    bool in_memory = finding->key.space != RT_SPACE_NONE;
    struct variable variable = find_variable(writer->locations, witness, &finding->key);
    struct value origin = frame_row(writer, variable.frame);
    execute(writer->database,
            "INSERT INTO examples VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            VALUES(number(id), text(severity_names[witness->severity]),
                   text(side_count(&finding->key) > 1 ? reach_names[witness - finding->witnesses]
                                                      : NULL),
                   launch_row(launch), text(witness->call), number_if(in_memory, witness->address),
                   text(variable.name),
                   number_if(variable.name, witness->address - variable.address),
                   number_if(variable.size, variable.size), origin, text(witness->cause),
                   number_if(clash || witness->has_same_values, !clash),
                   number_if(clash, clash ? clash->values[0] : 0),
                   number_if(clash, clash ? clash->values[1] : 0)));
    int64_t example = sqlite3_last_insert_rowid(writer->database->handle);
    free(variable.name);
    variable.name = NULL;
    for (size_t i = 0; i < side_count(&finding->key); i++) {
        const struct side *side = &witness->sides[i];
        bool has_thread = side->launch && !side->work;
        execute(writer->database, "INSERT INTO sides VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                VALUES(number((uint64_t)example), number(i + 1),
                       text(role_of(finding->key.class_id, side)), frame_row(writer, side->frame),
                       frame_row(writer, user_frame(writer->locations, side->frame)),
                       number_if(has_thread, side->block), number_if(has_thread, side->thread),
                       launch_row(side->launch), text(work_of_side(witness, side)),
                       stream_of_side(writer, witness, i),
                       frame_row(writer, line_borrowed_by(writer->locations, side))));
    }
    return variable;
}

static const char *kind_of(const struct timeline_event *event) {
    if (event->kind == TIMELINE_GAP || event->kind == TIMELINE_CONFLICT)
        return event->kind == TIMELINE_GAP ? "gap" : "conflict";
    return event->kind < TIMELINE_START ? "access" : "sync";
}

static void write_timeline(struct row_writer *writer, uint64_t id, const struct witness *witness) {
    for (size_t step = 0; step < witness->explanation->timeline_count; step++) {
        const struct timeline_event *event = &witness->explanation->timeline[step];
        unsigned side = (event->side & 1U) ^ witness->is_swapped;
        uint32_t frame =
            event->kind == TIMELINE_CONFLICT ? witness->sides[side].frame : event->frame;
        char *label = label_of_event(witness, event);
        execute(writer->database, "INSERT INTO moments VALUES (?, ?, ?, ?, ?, ?)",
                VALUES(number(id), number(step + 1), number_if(event->side != BOTH_SIDES, side + 1),
                       text(kind_of(event)), text(label),
                       frame_row(writer, user_frame(writer->locations, frame))));
        free(label);
    }
}

static void write_explanation(struct row_writer *writer, uint64_t id, const struct finding *finding,
                              const char *other_fix) {
    struct wording wording = wording_of(writer->locations, finding);
    execute(writer->database, "INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, ?)",
            VALUES(number(id), text(wording.why), text(wording.remedy),
                   text(other_fix ? other_fix : wording.fix),
                   text(other_fix ? "untried" : wording.outcome),
                   text(other_fix ? "Not tried: the code is not yours." : wording.trial)));
    free(wording.why);
    free(wording.fix);
    free(wording.trial);
    const struct witness *witness = best_witness(finding);
    if (!witness->explanation)
        return;
    const struct witness named = witness_at_lines(writer->locations, finding, witness);
    write_timeline(writer, id, &named);
    for (size_t i = 0; i < witness->explanation->conflict_count; i++) {
        struct range range = witness->explanation->conflicts[i];
        execute(writer->database, "INSERT OR IGNORE INTO contested VALUES (?, ?, ?)",
                VALUES(number(id), number(range.start), number(range.end - range.start)));
    }
}

static void write_attribution(struct row_writer *writer, uint64_t id,
                              const struct attribution *attribution) {
    if (attribution->library || attribution->owner != OWNER_USER)
        execute(
            writer->database, "INSERT INTO owners VALUES (?, ?, ?)",
            VALUES(number(id), text(attribution->library), frame_row(writer, attribution->caller)));
    if (attribution->owner != OWNER_USER)
        execute(
            writer->database, "INSERT INTO attributions VALUES (?, ?, ?)",
            VALUES(number(id), text(owner_names[attribution->owner]), text(attribution->known)));
}

static struct grouped_hazard write_row(struct row_writer *writer,
                                       struct fingerprinter *fingerprinter, uint64_t id,
                                       const struct row *row) {
    const struct finding *finding = row->finding;
    const struct launch *launch = row->witness->launch;
    const struct rt_frame *first_frame = writer->locations->frames.items;
    char fingerprint[sizeof(uint64_t) * 2 + 1];
    snprintf(fingerprint, sizeof fingerprint, "%016" PRIx64,
             fingerprint_of(fingerprinter, &finding->key));
    execute(writer->database, "INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            VALUES(number(id), text(fingerprint), text(class_names[finding->key.class_id]),
                   text(row->witness->kind), text(space_name(finding->key.space)),
                   text(severity_names[row->witness->severity]),
                   launch ? kernel_row(writer, launch->kernel) : number_if(false, 0),
                   frame_row(writer, (uint32_t)(row->places[0] - first_frame)),
                   frame_row(writer, (uint32_t)(row->places[1] - first_frame)),
                   number(finding->occurrences), number_if(row->has_samples, row->heat.samples)));
    struct variable variable = write_witness(writer, id, finding, row->witness);
    struct attribution attribution = attribute_hazard(writer->locations, finding);
    write_attribution(writer, id, &attribution);
    free(attribution.library);
    write_explanation(writer, id, finding, attribution.fix);
    for (size_t reach = REACH_COUNT; reach-- > 0;) {
        const struct witness *other = &finding->witnesses[reach];
        if (other != row->witness && other->severity != SEVERITY_NONE)
            write_witness(writer, id, finding, other);
    }
    return (struct grouped_hazard){finding, attribution.owner, variable};
}

static void write_causes(struct row_writer *writer, struct grouped_hazard *hazards, size_t count) {
    find_causes(writer->locations, hazards, count);
    for (size_t i = 0; i < count; i++)
        if (hazards[i].cause != i)
            execute(writer->database, "INSERT INTO effects VALUES (?, ?)",
                    VALUES(number(i + 1), number(hazards[i].cause + 1)));
}

static void write_kernel_counts(struct row_writer *writer, const struct process *process,
                                const struct map *ids) {
    FOR_EACH (kernel, process->kernels)
        FOR_EACH (finding,
                  writer->results->processes[process->index].kernels[(*kernel)->index].list)
            execute(writer->database,
                    "INSERT INTO sightings VALUES (?, ?, ?) ON CONFLICT DO UPDATE"
                    " SET occurrences = occurrences + excluded.occurrences",
                    VALUES(number(map_get(ids, finding_number(&finding->key))),
                           kernel_row(writer, *kernel), number(finding->occurrences)));
}

/* An error or a warning does not count where it was only an info. */
static void write_section_findings(struct row_writer *writer,
                                   const struct section_findings *sections, const struct row *rows,
                                   const struct map *ids) {
    FOR_EACH (each, sections->list) {
        uint32_t id = map_get(ids, each->finding);
        if (id && rows &&
            (each->severity > SEVERITY_INFO || rows[id - 1].witness->severity == SEVERITY_INFO))
            execute(writer->database, "INSERT INTO section_findings VALUES (?, ?)",
                    VALUES(number(id), number(each->section)));
    }
}

void write_hazards(struct row_writer *writer) {
    const struct recording *recording = writer->results->recording;
    const struct locations *locations = writer->locations;
    struct findings all = all_findings(writer->results);

    VECTOR(struct row) rows = {0};
    FOR_EACH (finding, all.list) {
        for (size_t reach = 0; reach < REACH_COUNT; reach++)
            order_sides(locations, finding, &finding->witnesses[reach]);
        struct row row = {finding, best_witness(finding), {NULL}};
        assert(row.witness->severity != SEVERITY_NONE);
        const struct rt_frame *own[2];
        for (size_t i = 0; i < 2; i++) {
            uint32_t line = line_borrowed_by(locations, &row.witness->sides[i]);
            own[i] = &locations->frames.items[user_frame(locations, row.witness->sides[i].frame)];
            row.places[i] = line ? &locations->frames.items[line] : own[i];
        }
        row.has_samples = recording->samples.count && row.witness->launch;
        if (row.witness->launch)
            row.heat = heat_of(writer, row.witness->launch->kernel, own);
        PUSH(rows) = row;
    }
    SORT(rows, compare_rows);

    struct fingerprinter fingerprinter;
    struct map ids = {0};
    VECTOR(struct grouped_hazard) hazards = {0};
    fingerprinter_init(&fingerprinter, locations);
    FOR_EACH (row, rows) {
        uint32_t id = (uint32_t)(row - rows.items) + 1;
        PUSH(hazards) = write_row(writer, &fingerprinter, id, row);
        map_put(&ids, finding_number(&row->finding->key), id);
    }
    write_causes(writer, hazards.items, hazards.count);
    RELEASE(hazards);
    FOR_EACH (process, recording->processes)
        write_kernel_counts(writer, *process, &ids);
    write_section_findings(writer, &all.sections, rows.items, &ids);
    map_release(&ids);
    fingerprinter_release(&fingerprinter);
    RELEASE(rows);
    findings_release(&all);
}
