#include "analyzer/database/fingerprints.h"

#include "analyzer/base/text.h"

#include <ctype.h>
#include <string.h>
#include <xxhash.h>

static const struct rt_frame *frame_of(const struct fingerprinter *fingerprinter, size_t location) {
    const struct locations *locations = fingerprinter->locations;
    return &locations->frames.items[locations->list.items[location].frame];
}

/* Spacing and a comment at the end do not count. */
static uint64_t hash_code(const char *line) {
    char *code = not_null(strdup(line));
    size_t length = 0;
    for (const char *at = line; *at && !(at[0] == '/' && at[1] == '/'); at++)
        if (!isspace((unsigned char)*at))
            code[length++] = *at;
    uint64_t hash = XXH3_64bits(code, length);
    free(code);
    return hash;
}

void fingerprinter_init(struct fingerprinter *fingerprinter, const struct locations *locations) {
    size_t count = locations->list.count;
    *fingerprinter = (struct fingerprinter){locations, zeroed(count, sizeof(uint64_t)),
                                            zeroed(count, sizeof(uint64_t))};
    for (size_t location = 0; location < count; location++) {
        const struct rt_frame *frame = frame_of(fingerprinter, location);
        fingerprinter->outlines[location] = frame_has_line(frame) ? hash_code(frame->text) : 0;
    }
}

void fingerprinter_release(struct fingerprinter *fingerprinter) {
    discard(fingerprinter->outlines);
    discard(fingerprinter->names);
}

/* All instances of a template share a line, but each has its own instructions. */
static uint64_t name_of(struct fingerprinter *fingerprinter, size_t location) {
    uint64_t *hash = &fingerprinter->names[location];
    const struct rt_frame *frame = frame_of(fingerprinter, location);
    const struct rt_frame *before = frame_of(fingerprinter, location ? location - 1 : 0);
    if (!*hash && location && frame_has_line(frame) == frame_has_line(before) &&
        strcmp(frame->function, before->function) == 0)
        *hash = fingerprinter->names[location - 1];
    if (!*hash) {
        char *name =
            frame_has_line(frame) ? plain_name(frame->function) : demangle(frame->function);
        *hash = XXH3_64bits(name, strlen(name));
        free(name);
    }
    return *hash;
}

static uint32_t use_of_party(struct party party, enum hazard_class class_id) {
    if (class_id == CLASS_BARRIER || class_id == CLASS_API)
        return USE_OTHER;
    if (class_id == CLASS_UNINIT)
        return USE_READ | USE_WRITE; /* The reader may be an atomic. */
    return party.writes ? USE_WRITE : USE_READ;
}

static uint64_t hash_party(struct fingerprinter *fingerprinter, struct party party,
                           enum hazard_class class_id) {
    uint32_t use = use_of_party(party, class_id);
    uint64_t outline = fingerprinter->outlines[party.location];
    uint64_t name = name_of(fingerprinter, party.location);
    const struct rt_frame *frame = frame_of(fingerprinter, party.location);
    uint64_t rank = 0;
    for (size_t other = 1; other < fingerprinter->locations->list.count; other++)
        rank += fingerprinter->outlines[other] == outline &&
                (fingerprinter->locations->list.items[other].uses & use) &&
                name_of(fingerprinter, other) == name &&
                compare_places(frame_of(fingerprinter, other), frame) < 0;
    const uint64_t parts[] = {use, name, outline, rank};
    return XXH3_64bits(parts, sizeof parts);
}

uint64_t fingerprint_of(struct fingerprinter *fingerprinter, const struct finding_key *key) {
    uint64_t a = hash_party(fingerprinter, key->parties[0], key->class_id);
    uint64_t b = hash_party(fingerprinter, key->parties[1], key->class_id);
    const uint64_t parts[] = {key->class_id, key->space, a < b ? a : b, a < b ? b : a};
    return XXH3_64bits(parts, sizeof parts);
}
