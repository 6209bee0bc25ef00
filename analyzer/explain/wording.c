#include "analyzer/explain/wording.h"

#include "analyzer/base/names.h"
#include "analyzer/base/text_stream.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

struct formatter {
    FILE *out;
    const struct locations *locations;
    const struct witness *witness;
    const struct explanation *explanation;
    const struct side *first, *second;
    bool spans_launches;
};

static bool is_within_block(const struct formatter *formatter) {
    return formatter->first->block == formatter->second->block;
}

static const char *noun_of(const struct witness *witness, const struct side *side) {
    const struct explanation *explanation = witness->explanation;
    if (work_of_side(witness, side))
        return work_of_side(witness, side);
    if (has_cause(witness, CAUSE_MBARRIER_SETUP))
        return side->party.writes ? "init of the mbarrier" : "use of the mbarrier";
    if (explanation && explanation->by != BY_THREAD &&
        side == &witness->sides[explanation->first ^ witness->is_swapped])
        return explanation->by == BY_MATRICES ? "wgmma" : "copy";
    return side->party.writes ? "write" : "read";
}

static const struct rt_frame *place_of(const struct formatter *formatter, uint32_t frame) {
    return &formatter->locations->frames.items[user_frame(formatter->locations, frame)];
}

static bool is_in_file_of(const struct formatter *formatter, const struct rt_frame *at,
                          const struct side *side) {
    return !side->frame || strcmp(at->file, place_of(formatter, side->frame)->file) == 0;
}

/* An offset in the host's code tells its reader nothing. */
static void put_function(const struct formatter *formatter, const struct rt_frame *at) {
    char *name = plain_name(at->function[0] ? at->function : at->module);
    fputs(name, formatter->out);
    free(name);
}

static void put_place(const struct formatter *formatter, uint32_t frame) {
    const struct rt_frame *at = place_of(formatter, frame);
    if (frame_has_line(at) && is_in_file_of(formatter, at, formatter->first) &&
        is_in_file_of(formatter, at, formatter->second))
        fprintf(formatter->out, "line %" PRIu64, at->line);
    else if (frame_has_line(at))
        fprintf(formatter->out, "%s:%" PRIu64, basename(at->file), at->line);
    else if (at->module[0])
        put_function(formatter, at);
    else
        fprintf(formatter->out, "offset 0x%" PRIx64, at->offset);
}

static void put_noun(const struct formatter *formatter, const char *noun, uint32_t frame) {
    fprintf(formatter->out, "the %s%s", noun, frame ? " at " : "");
    if (frame)
        put_place(formatter, frame);
}

static void put_side(const struct formatter *formatter, const struct side *side,
                     const char *aspect) {
    if (strcmp(aspect, " place") == 0)
        put_place(formatter, side->frame);
    else if (strcmp(aspect, " work") == 0 && side->launch)
        put_noun(formatter, "launch", side->launch->frame);
    else
        put_noun(formatter, noun_of(formatter->witness, side), side->frame);
}

static void put_deadline(const struct formatter *formatter) {
    const struct explanation *explanation = formatter->explanation;
    uint32_t barrier = explanation->related[RELATED_BETWEEN];
    if (barrier && explanation->by != BY_MBARRIER && !(explanation->qualifiers & NEEDS_BARRIER_TOO))
        put_noun(formatter, "barrier", barrier);
    else
        put_side(formatter, formatter->second, "");
}

static void put_name(const struct formatter *formatter, const char *name) {
    const struct explanation *explanation = formatter->explanation;
    const uint32_t *related = explanation->related;
    if (strncmp(name, "first", strlen("first")) == 0) {
        put_side(formatter, formatter->first, name + strlen("first"));
    } else if (strncmp(name, "second", strlen("second")) == 0) {
        put_side(formatter, formatter->second, name + strlen("second"));
    } else if (strcmp(name, "barrier before") == 0) {
        put_noun(formatter, timeline_phrases[explanation->timeline[0].kind],
                 related[RELATED_BEFORE]);
    } else if (strcmp(name, "signal") == 0) {
        put_noun(formatter, "flag", related[RELATED_SIGNAL]);
    } else if (strcmp(name, "poll") == 0) {
        put_noun(formatter, "read of the flag", related[RELATED_POLL]);
    } else if (strcmp(name, "narrow") == 0) {
        put_noun(formatter, related[RELATED_NARROW] ? "atomic" : "flag or a fence for the flag",
                 related[related[RELATED_NARROW] ? RELATED_NARROW : RELATED_SIGNAL]);
    } else if (strcmp(name, "update") == 0) {
        put_noun(formatter, "read", related[RELATED_LOAD]);
        fputs(" and ", formatter->out);
        put_noun(formatter, "write", related[RELATED_STORE]);
    } else if (strcmp(name, "tensor") == 0) {
        put_noun(formatter, "tensor made", formatter->witness->region->frame);
    } else if (strcmp(name, "fence") == 0) {
        fputs(is_within_block(formatter) ? "__threadfence_block()" : "__threadfence()",
              formatter->out);
    } else if (strcmp(name, "blocks") == 0) {
        fputs(is_within_block(formatter) ? "block" : "blocks", formatter->out);
    } else if (strcmp(name, "wait") == 0) {
        fputs(wait_phrases[explanation->by], formatter->out);
    } else if (strcmp(name, "deadline") == 0) {
        put_deadline(formatter);
    }
}

static void put_phrase(const struct formatter *formatter, const char *phrase) {
    for (size_t length; phrase[length = strcspn(phrase, "{")]; phrase = strchr(phrase, '}') + 1) {
        fwrite(phrase, 1, length, formatter->out);
        phrase += length + 1;
        char *name = not_null(strndup(phrase, strcspn(phrase, "}")));
        put_name(formatter, name);
        free(name);
    }
    fputs(phrase, formatter->out);
}

/* Up to a NULL. Those that are empty are passed over. */
static char *text_of(struct formatter formatter, const char *const *sentences) {
    char *text = NULL;
    formatter.out = open_text(&text);
    for (const char *const *sentence = sentences; *sentence; sentence++) {
        if (**sentence && sentence > sentences)
            fputc(' ', formatter.out);
        put_phrase(&formatter, *sentence);
    }
    fclose(formatter.out);
    return text;
}

#define TEXT(formatter, ...) text_of(formatter, (const char *const[]){__VA_ARGS__, NULL})

static const char *if_any(const struct formatter *formatter, uint32_t qualifiers,
                          const char *text) {
    return formatter->explanation->qualifiers & qualifiers ? text : "";
}

static const char *addition_to_fix(const struct formatter *formatter) {
    const struct explanation *explanation = formatter->explanation;
    if (formatter->spans_launches)
        return if_any(formatter, NEEDS_BOTH_WAYS,
                      "Do the same from {second work} to the next round.");
    if (explanation->remedy == REMEDY_ATOMIC && !is_within_block(formatter))
        return "No barrier can help, because the threads are in different blocks.";
    if (explanation->qualifiers & NEEDS_BOTH_WAYS)
        return "Put a second barrier between {second} and the next round.";
    return if_any(formatter, MAY_NEED_BOTH_WAYS, "If both are in one loop, its end needs another.");
}

static const char *describe_trial(const struct formatter *formatter) {
    enum trial_outcome outcome = formatter->explanation->outcome;
    if (outcome == OUTCOME_UNTRIED)
        return (formatter->explanation->qualifiers & IS_GUESS) &&
                       formatter->witness->severity > SEVERITY_INFO
                   ? "Not tried: the two accesses lie in heap memory, or too far into their blocks."
                   : "Not tried: this is no ordering of the recorded events.";
    if (formatter->spans_launches)
        return outcome == OUTCOME_REMOVED
                   ? "Tried on the recorded launches, this removes the hazard."
                   : "Tried on the recorded launches, this orders these two, but the hazard "
                     "remains elsewhere.";
    return outcome == OUTCOME_REMOVED
               ? "Tried on the recorded events of the example's {blocks}, this removes the hazard."
               : "Tried on the recorded events of the example's {blocks}, this does not remove "
                 "the hazard.";
}

static char *format_cause(const struct formatter *formatter, const char *why) {
    bool is_guess =
        (formatter->explanation->qualifiers & IS_GUESS) && strstr(why, "{barrier before}");
    char *text = TEXT(
        *formatter, is_guess ? "No barrier that holds both threads lies between the two." : why,
        if_any(formatter, IS_IN_NEXT_ROUND,
               "In the loop, {second} belongs to the next round, and may overtake {first} of "
               "this one."),
        has_cause(formatter->witness, CAUSE_VOLATILE)
            ? "The word volatile only keeps a value out of registers, and orders nothing."
            : "");
    text[0] = (char)toupper((unsigned char)text[0]);
    return text;
}

static char *format_fix(const struct formatter *formatter, const char *fix) {
    const char *barrier =
        if_any(formatter, NEEDS_BARRIER_TOO, "Then let the threads meet at a barrier.");
    return TEXT(*formatter, fix, formatter->explanation->by == BY_MBARRIER ? "" : barrier,
                addition_to_fix(formatter),
                if_any(formatter, NEEDS_COHERENT_LOAD,
                       "And make {second} an ordinary load, since ld.global.nc need not see the "
                       "write even then."));
}

static char *format_trial(const struct formatter *formatter, bool occurs_elsewhere) {
    const char *in_part =
        if_any(formatter, IS_TRIED_IN_PART, "Only the events near the example were used.");
    const char *rest =
        "But the same two places also race in another way, which needs a fix of its own.";
    return TEXT(*formatter, describe_trial(formatter),
                formatter->explanation->outcome ? in_part : "", occurs_elsewhere ? rest : "");
}

/* A trial sees one witness's threads, or only whole launches. */
static bool occurs_beyond_trial(const struct finding *finding, const struct witness *best) {
    const struct witness *between_launches = &finding->witnesses[REACH_PROCESS];
    for (const struct witness *other = finding->witnesses; other <= between_launches; other++)
        if (other->severity > SEVERITY_INFO &&
            (other > best || (best == between_launches && other != best)))
            return true;
    return false;
}

struct wording wording_of(const struct locations *locations, const struct finding *finding) {
    static const char *const outcomes[] = {"untried", "removed", "remains"};
    static const struct explanation none;
    const struct witness *witness = best_witness(finding);
    const struct phrases *phrases = phrases_for(finding);
    const struct explanation *explanation = witness->explanation ? witness->explanation : &none;
    unsigned first = explanation->first ^ witness->is_swapped;
    const struct witness named = witness_at_lines(locations, finding, witness);
    struct formatter formatter = {NULL,        locations,           &named,
                                  explanation, &named.sides[first], &named.sides[!first]};
    formatter.spans_launches = witness == &finding->witnesses[REACH_PROCESS];
    bool occurs_elsewhere =
        explanation->outcome == OUTCOME_REMOVED && occurs_beyond_trial(finding, witness);
    const char *own_fix = fix_in_users_language(locations, finding);
    return (struct wording){
        .remedy = phrases->name,
        .outcome = outcomes[occurs_elsewhere ? OUTCOME_REMAINS : explanation->outcome],
        .why = format_cause(&formatter, phrases->why),
        .fix = format_fix(&formatter, own_fix ? own_fix : phrases->fix),
        .trial = format_trial(&formatter, occurs_elsewhere),
    };
}

char *label_of_event(const struct witness *witness, const struct timeline_event *event) {
    static const char *const scopes[] = {"", " (block)", " (cluster)", " (device)", " (system)"};
    static const char *const fences[] = {"fence", "__threadfence_block", "fence (cluster)",
                                         "__threadfence", "__threadfence_system"};
    if (event->kind == TIMELINE_FENCE)
        return format_text("%s", fences[event->scope]);
    if (event->kind == TIMELINE_CONFLICT)
        return format_text(
            "%s", noun_of(witness, &witness->sides[(event->side & 1) ^ witness->is_swapped]));
    return format_text("%s%s", timeline_phrases[event->kind], scopes[event->scope]);
}
