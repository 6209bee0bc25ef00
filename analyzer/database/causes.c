/* A fix such as a barrier or a stream wait may stand anywhere between two places. So each hazard
 * gets a key, for the kind of its fix, and a window of those places. Hazards with equal keys whose
 * windows have a place in common are one group. */
#include "analyzer/database/causes.h"

#include "analyzer/explain/explanation.h"
#include "analyzer/model/owners.h"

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
                                    const struct grouped_hazard *hazard) {
    const struct witness *witness = best_witness(hazard->finding);
    const uint32_t *related = witness->explanation->related;
    const struct side *sides = witness->sides;
    /* Without lines, each round of an unrolled loop would have places of its own. */
    bool has_lines = frame_has_line(place_of(locations, sides[0].frame));
    struct fix for_variable = anywhere(KEY(hazard->variable.address));
    switch (witness->explanation->remedy) {
    case REMEDY_SYNCWARP: /* Code that relies on lockstep does so at each of its steps. */
        return anywhere(
            KEY(hazard->variable.address, place_key(locations, related[RELATED_BEFORE])));
    case REMEDY_SYNCTHREADS:
    case REMEDY_CLUSTER_BARRIER:
    case REMEDY_PROXY_FENCE:
        return has_lines ? fix_between_sides(locations, witness) : for_variable;
    case REMEDY_WAIT:
    case REMEDY_SCOPE:
        return anywhere(KEY(witness->explanation->by));
    case REMEDY_ATOMIC:
        return has_lines ? anywhere(place_key(locations, related[RELATED_STORE])) : for_variable;
    case REMEDY_NO_BARRIER:
    case REMEDY_COHERENT_LOAD:
        return anywhere(KEY(hazard->variable.address,
                            has_lines ? sides[!sides[0].party.writes].party.location : 0));
    default:
        if (!related[RELATED_SIGNAL] && !related[RELATED_POLL])
            return (struct fix){0};
        return anywhere(KEY(place_key(locations, related[RELATED_SIGNAL]),
                            place_key(locations, related[RELATED_POLL])));
    }
}

static struct fix fix_of_race(const struct locations *locations,
                              const struct grouped_hazard *hazard) {
    const struct finding *finding = hazard->finding;
    const struct witness *witness = best_witness(finding);
    if (!witness->explanation)
        return (struct fix){0};
    bool spans_launches = witness == &finding->witnesses[REACH_PROCESS];
    /* The caller mends its arguments, whatever would order the kernel's threads. */
    if (hazard->owner == OWNER_CALLER && !spans_launches)
        return anywhere(KEY(hazard->variable.address, witness->launch->frame));
    struct fix fix =
        spans_launches ? fix_between_launches(witness) : fix_within_launch(locations, hazard);
    if (fix.key)
        fix.key = KEY(fix.key, witness->explanation->remedy,
                      spans_launches ? 0 : (uintptr_t)witness->launch->kernel);
    return fix;
}

static struct fix fix_of(const struct locations *locations, const struct grouped_hazard *hazard) {
    const struct finding *finding = hazard->finding;
    const struct witness *witness = best_witness(finding);
    if (finding->key.class_id == CLASS_RACE)
        return fix_of_race(locations, hazard);
    if (finding->key.class_id == CLASS_API || finding->key.class_id == CLASS_BARRIER)
        return (struct fix){0};
    /* One write initialises a buffer for all kernels, and one guard keeps a kernel off one end. */
    struct variable variable = hazard->variable;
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

/* The accesses out of bounds that may have caused other hazards. Values are 1 + an index. */
struct strays {
    uint32_t first;
    struct map by_party; /* The first in global memory. */
    uint32_t *next;      /* For each of those, the next with its party. */
};

static uint64_t party_key(struct party party) {
    return KEY(party.location, party.writes);
}

static uint32_t first_report_of_fault(const struct grouped_hazard *hazards, size_t count) {
    uint32_t first = 0;
    for (uint32_t i = 0, lowest = UINT32_MAX; i < count; i++) {
        uint32_t rank = best_witness(hazards[i].finding)->fault_rank;
        if (rank && rank < lowest) {
            lowest = rank;
            first = i + 1;
        }
    }
    return first;
}

static struct strays find_strays(const struct grouped_hazard *hazards, size_t count) {
    struct strays strays = {.next = zeroed(count, sizeof *strays.next)};
    for (uint32_t i = (uint32_t)count; i-- > 0;) {
        const struct finding *finding = hazards[i].finding;
        if (finding->key.class_id != CLASS_BOUNDS || hazards[i].owner == OWNER_LIBRARY)
            continue;
        strays.first = i + 1;
        uint64_t key = party_key(best_witness(finding)->sides[0].party);
        if (finding->key.space == RT_SPACE_GLOBAL) {
            strays.next[i] = map_get(&strays.by_party, key);
            map_put(&strays.by_party, key, i + 1);
        }
    }
    return strays;
}

/* Whether the hazard lies in other memory than the stray access's own buffer. The variable of an
 * overrun is the neighbour, and that of any other its own buffer. */
static bool is_beyond_buffer(const struct grouped_hazard *hazard,
                             const struct grouped_hazard *stray) {
    return (hazard->variable.address == stray->variable.address) ==
           has_cause(best_witness(stray->finding), CAUSE_OVERRUN);
}

/* The first that the hazard has as a side, or 0. */
static uint32_t stray_behind(const struct strays *strays, const struct grouped_hazard *hazards,
                             const struct grouped_hazard *hazard) {
    const struct finding *finding = hazard->finding;
    if (finding->key.class_id == CLASS_API || finding->key.class_id == CLASS_BOUNDS ||
        finding->key.space != RT_SPACE_GLOBAL)
        return 0;
    uint32_t first = 0;
    for (size_t side = 0; side < 2; side++) {
        uint32_t stray =
            map_get(&strays->by_party, party_key(best_witness(finding)->sides[side].party));
        while (stray && !is_beyond_buffer(hazard, &hazards[stray - 1]))
            stray = strays->next[stray - 1];
        first = stray && (!first || stray < first) ? stray : first;
    }
    return first;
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
    struct strays strays = find_strays(hazards, count);
    uint32_t cause_of_fault = strays.first ? strays.first : first_report_of_fault(hazards, count);
    VECTOR(struct fix) fixes = {0};
    for (size_t i = 0; i < count; i++)
        hazards[i].cause = i;
    for (size_t i = 0; i < count && best_witness(hazards[i].finding)->severity > SEVERITY_INFO;
         i++) {
        const struct finding *finding = hazards[i].finding;
        uint32_t cause = best_witness(finding)->fault_rank
                             ? cause_of_fault
                             : stray_behind(&strays, hazards, &hazards[i]);
        hazards[i].cause = cause ? cause - 1 : i;
        struct fix fix = cause ? (struct fix){0} : fix_of(locations, &hazards[i]);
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
    map_release(&strays.by_party);
    discard(strays.next);
}
