/* A fix such as a barrier or a stream wait may stand anywhere between two places. So each hazard
 * gets a key, for the kind of its fix, and a window of those places. Hazards with equal keys whose
 * windows have a place in common are one group. */
#include "analyzer/database/causes.h"

#include "analyzer/database/variables.h"
#include "analyzer/explain/explanation.h"
#include "analyzer/model/owners.h"

#include <fnmatch.h>

struct fix {
    uint64_t key;       /* 0 if no other hazard can share it. */
    uint64_t after, by; /* The window: after one place, and at the latest at another. */
    size_t hazard;
};

#define KEY(...)                                                                                   \
    digest_of((const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__})).low

static struct fix anywhere(uint64_t key) {
    return (struct fix){key, 0, UINT64_MAX};
}

static const struct rt_frame *place_of(const struct locations *locations, uint32_t frame) {
    return &locations->frames.items[user_frame(locations, frame)];
}

static uint64_t file_key(const struct rt_frame *place) {
    const char *name = frame_has_line(place) ? place->file : place->function;
    return digest_of(name, strlen(name)).low;
}

static uint64_t position_of(const struct rt_frame *place) {
    return frame_has_line(place) ? place->line : place->offset;
}

static uint64_t place_key(const struct locations *locations, uint32_t frame) {
    return KEY(file_key(place_of(locations, frame)), position_of(place_of(locations, frame)));
}

static struct variable unnamed_variable(const struct locations *locations,
                                        const struct finding *finding) {
    struct variable variable = find_variable(locations, best_witness(finding), &finding->key);
    free(variable.name);
    variable.name = NULL;
    return variable;
}

static struct fix fix_between_launches(const struct witness *witness) {
    const struct explanation *explanation = witness->explanation;
    const struct racing_work *works = explanation->works;
    uint64_t process = (uintptr_t)explanation->process;
    if (explanation->remedy == REMEDY_GRID_WAIT)
        return anywhere((uintptr_t)witness->launch->kernel);
    if (explanation->remedy == REMEDY_RECORD_STREAM)
        return anywhere(KEY(process, witness->region->frame, works[0].stream));
    if (explanation->remedy == REMEDY_HOST_WAIT)
        return (struct fix){KEY(process, works[0].stream), works[0].number, works[1].number};
    if (explanation->remedy == REMEDY_GRAPH_EDGE || !works[0].stream || !works[1].stream)
        return anywhere(KEY(process, works[0].number, works[1].number));
    return (struct fix){KEY(process, works[0].stream, works[1].stream), works[0].number,
                        works[1].number};
}

/* If the second side does not stand below the first, it is of a loop's next round, and the fix
 * stands at the end of that loop. */
static struct fix fix_between_sides(const struct locations *locations,
                                    const struct witness *witness) {
    const struct explanation *explanation = witness->explanation;
    unsigned index = explanation->first ^ witness->is_swapped;
    const struct rt_frame *first = place_of(locations, witness->sides[index].frame);
    const struct rt_frame *second = place_of(locations, witness->sides[!index].frame);
    if (file_key(first) != file_key(second) || (explanation->qualifiers & IS_GUESS))
        return (struct fix){0};
    uint64_t from = position_of(first);
    uint64_t to = position_of(second);
    uint64_t key =
        KEY(file_key(first), from < to, place_key(locations, explanation->related[RELATED_BEFORE]));
    return from < to ? (struct fix){key, from, to} : (struct fix){key, to, from + 1};
}

static struct fix fix_within_launch(const struct locations *locations,
                                    const struct finding *finding) {
    const struct witness *witness = best_witness(finding);
    const uint32_t *related = witness->explanation->related;
    const struct side *sides = witness->sides;
    switch (witness->explanation->remedy) {
    case REMEDY_SYNCWARP: /* Code that relies on lockstep does so at each of its steps. */
        return anywhere(KEY(unnamed_variable(locations, finding).address,
                            place_key(locations, related[RELATED_BEFORE])));
    case REMEDY_SYNCTHREADS:
    case REMEDY_CLUSTER_BARRIER:
    case REMEDY_PROXY_FENCE:
        /* Without lines, each round of an unrolled loop would have a window of its own. */
        if (!frame_has_line(place_of(locations, sides[0].frame)))
            return anywhere(KEY(unnamed_variable(locations, finding).address));
        return fix_between_sides(locations, witness);
    case REMEDY_WAIT:
    case REMEDY_SCOPE:
        return anywhere(KEY(witness->explanation->by));
    case REMEDY_ATOMIC:
        return anywhere(place_key(locations, related[RELATED_STORE]));
    case REMEDY_NO_BARRIER:
    case REMEDY_COHERENT_LOAD:
        return anywhere(KEY(unnamed_variable(locations, finding).address,
                            sides[!sides[0].party.writes].party.location));
    default:
        if (!related[RELATED_SIGNAL] && !related[RELATED_POLL])
            return (struct fix){0};
        return anywhere(KEY(place_key(locations, related[RELATED_SIGNAL]),
                            place_key(locations, related[RELATED_POLL])));
    }
}

static struct fix fix_of_race(const struct locations *locations, const struct finding *finding) {
    const struct witness *witness = best_witness(finding);
    if (!witness->explanation)
        return (struct fix){0};
    bool spans_launches = witness == &finding->witnesses[REACH_PROCESS];
    struct fix fix =
        spans_launches ? fix_between_launches(witness) : fix_within_launch(locations, finding);
    if (fix.key)
        fix.key = KEY(fix.key, witness->explanation->remedy,
                      spans_launches ? 0 : (uintptr_t)witness->launch->kernel);
    return fix;
}

/* After a kernel's fault, every call returns such an error. */
static bool reports_fault(const struct finding *finding) {
    return finding->key.class_id == CLASS_API &&
           fnmatch("*@(illegal?(_)address|misaligned?(_)address|launch?(_)fail*)",
                   best_witness(finding)->kind, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static struct fix fix_of(const struct locations *locations, const struct finding *finding) {
    const struct witness *witness = best_witness(finding);
    if (finding->key.class_id == CLASS_RACE)
        return fix_of_race(locations, finding);
    if (finding->key.class_id == CLASS_API || finding->key.class_id == CLASS_BARRIER)
        return anywhere(reports_fault(finding));
    /* One write initialises a buffer for all kernels, and one guard keeps a kernel off one end. */
    struct variable variable = unnamed_variable(locations, finding);
    if (!variable.address || !witness->launch)
        return (struct fix){0};
    /* A framework's allocation holds many buffers. */
    bool is_for_all = finding->key.class_id == CLASS_UNINIT &&
                      finding->key.space == RT_SPACE_GLOBAL &&
                      origin_at(locations, NULL, variable.frame) == ORIGIN_USER;
    return anywhere(
        KEY(variable.address, variable.frame, witness->address < variable.address,
            is_for_all ? (uintptr_t)witness->launch->process : (uintptr_t)witness->launch->kernel));
}

/* Whether the access out of bounds is a side of the hazard, in other memory than its own buffer. */
static bool follows_from(const struct locations *locations, const struct finding *finding,
                         const struct finding *bounds) {
    if (finding->key.class_id == CLASS_API)
        return reports_fault(finding);
    struct party stray = best_witness(bounds)->sides[0].party;
    const struct side *sides = best_witness(finding)->sides;
    if (finding->key.space != RT_SPACE_GLOBAL || bounds->key.space != RT_SPACE_GLOBAL ||
        (!is_same_party(stray, sides[0].party) && !is_same_party(stray, sides[1].party)))
        return false;
    /* The variable of an overrun is the neighbour, and that of any other its own buffer. */
    return (unnamed_variable(locations, finding).address ==
            unnamed_variable(locations, bounds).address) ==
           has_cause(best_witness(bounds), CAUSE_OVERRUN);
}

static int compare_fixes(const void *left, const void *right) {
    const struct fix *a = left;
    const struct fix *b = right;
    int order = COMPARE(a->key, b->key);
    order = order ? order : COMPARE(a->by, b->by);
    return order ? order : COMPARE(a->hazard, b->hazard);
}

/* The window that ends first takes all that have begun by then. */
static void group_fixes(struct grouped_hazard *hazards, const struct fix *fixes, size_t count) {
    for (size_t start = 0, end = 0; start < count; start = end) {
        size_t cause = fixes[start].hazard;
        for (end = start + 1; end < count && fixes[end].key == fixes[start].key &&
                              fixes[end].after < fixes[start].by;
             end++)
            cause = fixes[end].hazard < cause ? fixes[end].hazard : cause;
        for (size_t i = start; i < end; i++)
            hazards[fixes[i].hazard].cause = cause;
    }
}

void find_causes(const struct locations *locations, struct grouped_hazard *hazards, size_t count) {
    VECTOR(size_t) strays = {0};
    VECTOR(struct fix) fixes = {0};
    for (size_t i = 0; i < count; i++) {
        hazards[i].cause = i;
        if (hazards[i].finding->key.class_id == CLASS_BOUNDS && hazards[i].owner != OWNER_LIBRARY)
            PUSH(strays) = i;
    }
    for (size_t i = 0; i < count && best_witness(hazards[i].finding)->severity > SEVERITY_INFO;
         i++) {
        const struct finding *finding = hazards[i].finding;
        FOR_EACH (stray, strays)
            if (hazards[i].cause == i && finding->key.class_id != CLASS_BOUNDS &&
                follows_from(locations, finding, hazards[*stray].finding))
                hazards[i].cause = *stray;
        struct fix fix = hazards[i].cause == i ? fix_of(locations, finding) : (struct fix){0};
        if (fix.key)
            PUSH(fixes) =
                (struct fix){KEY(fix.key, finding->key.class_id, hazards[i].owner == OWNER_LIBRARY),
                             fix.after, fix.by, i};
    }
    SORT(fixes, compare_fixes);
    group_fixes(hazards, fixes.items, fixes.count);
    for (size_t i = 0; i < count; i++)
        hazards[i].cause = hazards[hazards[i].cause].cause;
    RELEASE(fixes);
    RELEASE(strays);
}
