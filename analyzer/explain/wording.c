#include "analyzer/explain/wording.h"

#include "analyzer/base/text_stream.h"
#include "analyzer/clocks/script.h"
#include "analyzer/explain/phrases.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

struct speaker {
    FILE *out;
    const struct locations *locations;
    const struct witness *witness;
    const struct explanation *explanation;
    const struct side *first, *second;
};

static bool is_within_block(const struct speaker *speaker) {
    return speaker->first->block == speaker->second->block;
}

static const char *noun_of(const struct witness *witness, const struct side *side) {
    const struct explanation *explanation = witness->explanation;
    if (side->work)
        return side->work;
    if (explanation && explanation->agent != AGENT_THREAD &&
        side == &witness->sides[explanation->first ^ witness->is_swapped])
        return explanation->agent == AGENT_MATRICES ? "wgmma" : "copy";
    return side->party.writes ? "write" : "read";
}

static const struct rt_frame *place_of(const struct speaker *speaker, uint32_t frame) {
    return &speaker->locations->frames.items[user_frame(speaker->locations, frame)];
}

static bool is_in_file_of(const struct speaker *speaker, const struct rt_frame *at,
                          const struct side *side) {
    return !side->frame || strcmp(at->file, place_of(speaker, side->frame)->file) == 0;
}

static void say_place(const struct speaker *speaker, uint32_t frame) {
    const struct rt_frame *at = place_of(speaker, frame);
    if (frame_has_line(at) && is_in_file_of(speaker, at, speaker->first) &&
        is_in_file_of(speaker, at, speaker->second))
        fprintf(speaker->out, "line %" PRIu64, at->line);
    else if (frame_has_line(at))
        fprintf(speaker->out, "%s:%" PRIu64, basename(at->file), at->line);
    else
        fprintf(speaker->out, "offset 0x%" PRIx64, at->offset);
}

static void say_thing(const struct speaker *speaker, const char *noun, uint32_t frame) {
    fprintf(speaker->out, "the %s%s", noun, frame ? " at " : "");
    if (frame)
        say_place(speaker, frame);
}

static void say_side(const struct speaker *speaker, const struct side *side, const char *aspect) {
    if (strcmp(aspect, " place") == 0)
        say_place(speaker, side->frame);
    else if (strcmp(aspect, " work") == 0 && side->launch)
        say_thing(speaker, "launch", side->launch->frame);
    else
        say_thing(speaker, noun_of(speaker->witness, side), side->frame);
}

static void say_deadline(const struct speaker *speaker) {
    const struct explanation *explanation = speaker->explanation;
    uint32_t barrier = explanation->landmarks[LANDMARK_BETWEEN];
    if (barrier && explanation->agent != AGENT_MBARRIER &&
        !(explanation->circumstances & NEEDS_BARRIER_TOO))
        say_thing(speaker, "barrier", barrier);
    else
        say_side(speaker, speaker->second, "");
}

static void say_name(const struct speaker *speaker, const char *name) {
    const struct explanation *explanation = speaker->explanation;
    const uint32_t *landmarks = explanation->landmarks;
    if (strncmp(name, "first", strlen("first")) == 0) {
        say_side(speaker, speaker->first, name + strlen("first"));
    } else if (strncmp(name, "second", strlen("second")) == 0) {
        say_side(speaker, speaker->second, name + strlen("second"));
    } else if (strcmp(name, "opener") == 0) {
        say_thing(speaker, moment_phrase(explanation->moments[0].kind), landmarks[LANDMARK_OPENER]);
    } else if (strcmp(name, "signal") == 0) {
        say_thing(speaker, "flag", landmarks[LANDMARK_SIGNAL]);
    } else if (strcmp(name, "poll") == 0) {
        say_thing(speaker, "read of the flag", landmarks[LANDMARK_POLL]);
    } else if (strcmp(name, "narrow") == 0) {
        say_thing(speaker, landmarks[LANDMARK_NARROW] ? "atomic" : "flag or a fence for the flag",
                  landmarks[landmarks[LANDMARK_NARROW] ? LANDMARK_NARROW : LANDMARK_SIGNAL]);
    } else if (strcmp(name, "update") == 0) {
        say_thing(speaker, "read", landmarks[LANDMARK_LOAD]);
        fputs(" and ", speaker->out);
        say_thing(speaker, "write", landmarks[LANDMARK_STORE]);
    } else if (strcmp(name, "fence") == 0) {
        fputs(is_within_block(speaker) ? "__threadfence_block()" : "__threadfence()", speaker->out);
    } else if (strcmp(name, "scenes") == 0) {
        fputs(is_within_block(speaker) ? "block" : "blocks", speaker->out);
    } else if (strcmp(name, "wait") == 0) {
        fputs(wait_phrase(explanation->agent), speaker->out);
    } else if (strcmp(name, "deadline") == 0) {
        say_deadline(speaker);
    }
}

static void say(const struct speaker *speaker, const char *phrase) {
    for (size_t length; phrase[length = strcspn(phrase, "{")]; phrase = strchr(phrase, '}') + 1) {
        fwrite(phrase, 1, length, speaker->out);
        phrase += length + 1;
        char *name = not_null(strndup(phrase, strcspn(phrase, "}")));
        say_name(speaker, name);
        free(name);
    }
    fputs(phrase, speaker->out);
}

/* Up to a NULL. Those that are empty are passed over. */
static char *text_of(struct speaker speaker, const char *const *sentences) {
    char *text = NULL;
    speaker.out = open_text(&text);
    for (const char *const *sentence = sentences; *sentence; sentence++) {
        if (**sentence && sentence > sentences)
            fputc(' ', speaker.out);
        say(&speaker, *sentence);
    }
    fclose(speaker.out);
    return text;
}

#define TEXT(speaker, ...) text_of(speaker, (const char *const[]){__VA_ARGS__, NULL})

static const char *if_any(const struct speaker *speaker, uint32_t circumstances, const char *text) {
    return speaker->explanation->circumstances & circumstances ? text : "";
}

static const char *addition_to_fix(const struct speaker *speaker, bool spans_launches) {
    const struct explanation *explanation = speaker->explanation;
    if (spans_launches)
        return if_any(speaker, NEEDS_BOTH_WAYS,
                      "Do the same from {second work} to the next round.");
    if (explanation->remedy == REMEDY_ATOMIC && !is_within_block(speaker))
        return "No barrier can help, because the threads are in different blocks.";
    if (explanation->circumstances & NEEDS_BOTH_WAYS)
        return "Put a second barrier between {second} and the next round.";
    return if_any(speaker, MAY_NEED_BOTH_WAYS, "If both are in one loop, its end needs another.");
}

static const char *account_of_trial(const struct speaker *speaker, enum effect effect,
                                    bool spans_launches) {
    if (effect == EFFECT_UNTRIED)
        return (speaker->explanation->circumstances & IS_UNSEEN) &&
                       speaker->witness->severity > SEVERITY_INFO
                   ? "Not tried: the two accesses lie in heap memory, or too far into their blocks."
                   : "Not tried: this is no ordering of the recorded events.";
    if (spans_launches)
        return effect == EFFECT_REMOVED
                   ? "Tried on the recorded launches, this removes the hazard."
                   : "Tried on the recorded launches, this orders these two, but the hazard "
                     "remains elsewhere.";
    return effect == EFFECT_REMOVED
               ? "Tried on the recorded events of the example's {scenes}, this removes the hazard."
               : "Tried on the recorded events of the example's {scenes}, this does not remove "
                 "the hazard.";
}

static char *word_cause(const struct speaker *speaker, const char *why) {
    bool is_guess = (speaker->explanation->circumstances & IS_UNSEEN) && strstr(why, "{opener}");
    char *text =
        TEXT(*speaker, is_guess ? "No barrier that holds both threads lies between the two." : why,
             if_any(speaker, IS_IN_NEXT_ROUND,
                    "In the loop, {second} belongs to the next round, and may overtake {first} of "
                    "this one."));
    text[0] = (char)toupper((unsigned char)text[0]);
    return text;
}

static char *word_fix(const struct speaker *speaker, const char *fix, bool spans_launches) {
    const char *barrier =
        if_any(speaker, NEEDS_BARRIER_TOO, "Then let the threads meet at a barrier.");
    return TEXT(*speaker, fix, speaker->explanation->agent == AGENT_MBARRIER ? "" : barrier,
                addition_to_fix(speaker, spans_launches));
}

static char *word_trial(const struct speaker *speaker, bool spans_launches, bool goes_on) {
    enum effect effect = speaker->explanation->effect;
    const char *in_part =
        if_any(speaker, IS_TRIED_IN_PART, "Only the events near the example were used.");
    const char *rest =
        "But the same two places also race in another way, which needs a fix of its own.";
    return TEXT(*speaker, account_of_trial(speaker, effect, spans_launches), effect ? in_part : "",
                goes_on ? rest : "");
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
    const struct phrases *phrases = phrases_for(&finding->key, witness);
    const struct explanation *explanation = witness->explanation ? witness->explanation : &none;
    unsigned first = explanation->first ^ witness->is_swapped;
    struct speaker speaker = {
        NULL, locations, witness, explanation, &witness->sides[first], &witness->sides[!first]};
    bool spans_launches = witness == &finding->witnesses[REACH_PROCESS];
    bool goes_on = explanation->effect == EFFECT_REMOVED && occurs_beyond_trial(finding, witness);
    return (struct wording){
        .remedy = phrases->name,
        .outcome = outcomes[goes_on ? EFFECT_REMAINS : explanation->effect],
        .why = word_cause(&speaker, phrases->why),
        .fix = word_fix(&speaker, phrases->fix, spans_launches),
        .trial = word_trial(&speaker, spans_launches, goes_on),
    };
}

void wording_release(struct wording *wording) {
    free(wording->why);
    free(wording->fix);
    free(wording->trial);
}

char *label_of_moment(const struct witness *witness, const struct moment *moment) {
    static const char *const scopes[] = {"", " (block)", " (cluster)", " (device)", " (system)"};
    if (moment->kind == MOMENT_CONFLICT)
        return format_text(
            "%s", noun_of(witness, &witness->sides[(moment->side & 1) ^ witness->is_swapped]));
    return format_text("%s%s", moment_phrase(moment->kind), scopes[moment->scope]);
}
