#include "analyzer/database/explanation_rows.h"

#include "analyzer/explain/wording.h"

static const char *kind_of(const struct moment *moment) {
    if (moment->kind == MOMENT_GAP || moment->kind == MOMENT_CONFLICT)
        return moment->kind == MOMENT_GAP ? "gap" : "conflict";
    return moment->kind < MOMENT_START ? "access" : "sync";
}

static void write_moments(const struct frame_rows *frames, uint64_t id,
                          const struct witness *witness) {
    for (size_t step = 0; step < witness->explanation->moment_count; step++) {
        const struct moment *moment = &witness->explanation->moments[step];
        unsigned side = (moment->side & 1U) ^ witness->is_turned;
        uint32_t frame =
            moment->kind == MOMENT_CONFLICT ? witness->sides[side].frame : moment->frame;
        char *label = label_of_moment(witness, moment);
        execute(frames->database, "INSERT INTO moments VALUES (?, ?, ?, ?, ?, ?)",
                VALUES(number(id), number(step + 1),
                       number_if(moment->side != BOTH_SIDES, side + 1), text(kind_of(moment)),
                       text(label), frame_row(frames, user_frame(frames->locations, frame))));
        free(label);
    }
}

void write_explanation(const struct frame_rows *frames, uint64_t id,
                       const struct finding *finding) {
    struct wording wording = wording_of(frames->locations, finding);
    execute(frames->database, "INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, ?)",
            VALUES(number(id), text(wording.why), text(wording.remedy), text(wording.fix),
                   text(wording.outcome), text(wording.trial)));
    wording_release(&wording);
    const struct witness *witness = best_witness(finding);
    if (!witness->explanation)
        return;
    write_moments(frames, id, witness);
    for (size_t i = 0; i < witness->explanation->contested_count; i++) {
        struct range range = witness->explanation->contested[i];
        execute(frames->database, "INSERT OR IGNORE INTO contested VALUES (?, ?, ?)",
                VALUES(number(id), number(range.start), number(range.end - range.start)));
    }
}
