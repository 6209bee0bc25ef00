#include "analyzer/database/fingerprints.h"

#include "analyzer/base/names.h"
#include "format/python_frames.h"

#include <string.h>
#include <xxhash.h>

struct trait {
    uint64_t outline, name;
    const struct rt_frame *frame;
    uint32_t location;
    uint32_t ranks[USE_OTHER + 1]; /* Among the locations that have one of these uses. */
};

void fingerprinter_init(struct fingerprinter *fingerprinter, const struct locations *locations) {
    *fingerprinter = (struct fingerprinter){locations};
}

void fingerprinter_release(struct fingerprinter *fingerprinter) {
    discard(fingerprinter->traits);
    map_release(&fingerprinter->taken);
}

/* All instances of a template share a line, but each has its own instructions. */
static uint64_t hash_name(const struct rt_frame *frame) {
    char *name = frame_has_line(frame) && !is_python_frame(frame) ? plain_name(frame->function)
                                                                  : demangle(frame->function);
    uint64_t hash = XXH3_64bits(name, strlen(name));
    free(name);
    return hash;
}

static int compare_looks(const struct trait *a, const struct trait *b) {
    int order = COMPARE(a->outline, b->outline);
    return order ? order : COMPARE(a->name, b->name);
}

static int compare_traits(const void *left, const void *right) {
    const struct trait *a = left;
    const struct trait *b = right;
    int order = compare_looks(a, b);
    order = order ? order : compare_places(a->frame, b->frame);
    /* qsort keeps equals in their order only while it has memory to spare. */
    return order ? order : COMPARE(a->location, b->location);
}

static int compare_locations(const void *left, const void *right) {
    return COMPARE(((const struct trait *)left)->location, ((const struct trait *)right)->location);
}

static void rank_traits(const struct locations *locations, struct trait *traits, size_t count) {
    qsort(traits, count, sizeof *traits, compare_traits);
    for (size_t i = 1; i < count; i++) {
        const struct trait *before = &traits[i - 1];
        for (uint32_t use = 1; use <= USE_OTHER && compare_looks(before, &traits[i]) == 0; use++)
            traits[i].ranks[use] =
                before->ranks[use] + ((locations->list.items[before->location].uses & use) != 0);
    }
    qsort(traits, count, sizeof *traits, compare_locations);
}

static struct trait *find_traits(const struct locations *locations) {
    size_t count = locations->list.count;
    struct trait *traits = zeroed(count, sizeof *traits);
    for (uint32_t i = 0; i < count; i++) {
        const struct rt_frame *frame = &locations->frames.items[locations->list.items[i].frame];
        uint32_t callee = locations->list.items[i].callee;
        bool repeats_name = i && !locations->list.items[i - 1].callee &&
                            frame_has_line(frame) == frame_has_line(traits[i - 1].frame) &&
                            strcmp(frame->function, traits[i - 1].frame->function) == 0;
        traits[i] = (struct trait){frame_has_line(frame) ? rt_code_hash(frame) : 0,
                                   repeats_name ? traits[i - 1].name : hash_name(frame), frame, i};
        if (callee)
            traits[i].name = traits[i].name * 3 + hash_name(&locations->frames.items[callee]);
    }
    rank_traits(locations, traits + 1, count - 1);
    return traits;
}

static uint32_t use_of_party(struct party party, enum hazard_class class_id) {
    if (class_id == CLASS_BARRIER || class_id == CLASS_API || class_id == CLASS_LEAK)
        return USE_OTHER;
    if (class_id == CLASS_UNINIT)
        return USE_READ | USE_WRITE; /* The reader may be an atomic. */
    return party.writes ? USE_WRITE : USE_READ;
}

static uint64_t hash_party(const struct fingerprinter *fingerprinter, struct party party,
                           enum hazard_class class_id) {
    uint32_t use = use_of_party(party, class_id);
    const struct trait *trait = &fingerprinter->traits[party.location];
    const uint64_t parts[] = {use, trait->name, trait->outline, trait->ranks[use]};
    return XXH3_64bits(parts, sizeof parts);
}

uint64_t fingerprint_of(struct fingerprinter *fingerprinter, const struct finding_key *key) {
    if (!fingerprinter->traits)
        fingerprinter->traits = find_traits(fingerprinter->locations);
    uint64_t a = hash_party(fingerprinter, key->parties[0], key->class_id);
    uint64_t b = hash_party(fingerprinter, key->parties[1], key->class_id);
    const uint64_t parts[] = {key->class_id, key->space, a < b ? a : b, a < b ? b : a};
    uint64_t fingerprint = XXH3_64bits(parts, sizeof parts);
    /* Ranks cannot tell lines apart whose events do what none of their sites says. */
    while (map_get(&fingerprinter->taken, fingerprint))
        fingerprint = XXH3_64bits_withSeed(parts, sizeof parts, fingerprint);
    map_put(&fingerprinter->taken, fingerprint, 1);
    return fingerprint;
}
