#include "recorder/repeats/repeats.h"

#include "recorder/output/threads.h"
#include "recorder/repeats/changes.h"
#include "recorder/transport/drain_wait.h"
#include "support/message.h"

#include <string.h>
#include <xxhash.h>

enum {
    MOST_ORIGINALS = 1 << 16, /* Then all are forgotten, so that memory stays flat. */
    ALIGNMENT_BITS = 0xf,
};

/* The original may stand behind work that waits for the present launch. So a wait is given up, and
 * the next ones sooner. */
#define FIRST_SILENT_SECONDS 2.0
#define SILENCES_PER_WAIT 15

struct original {
    uint64_t key;    /* The high half. */
    uint32_t id;     /* 0 if the last launch with this key was not made one. */
    bool has_lasted; /* Its deciding memory was unchanged at the next such launch. */
    struct launch_source source;
    uint64_t time; /* Of the last change before it. */
    uint64_t pointers[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the rest. */
static struct map originals;
static double silent_seconds = FIRST_SILENT_SECONDS;

static const struct dependence *dependence_of(const struct launch_inputs *launch) {
    return launch->variant ? launch->variant : &launch->kernel->dependence;
}

static uint64_t pointer_at(const struct launch_inputs *launch, size_t index) {
    uint64_t pointer = 0;
    memcpy(&pointer, launch->arguments + dependence_of(launch)->pointers.items[index].offset,
           sizeof pointer);
    return pointer;
}

static bool has_arguments(const struct launch_inputs *launch) {
    const struct dependence *dependence = dependence_of(launch);
    if (dependence->pointers.count)
        return dependence->pointers.items[dependence->pointers.count - 1].offset +
                   sizeof(uint64_t) <=
               launch->argument_bytes;
    return launch->argument_bytes || !dependence->deciding_bits.count;
}

static uint64_t time_of_deciding_change(const struct launch_inputs *launch) {
    const struct dependence *dependence = dependence_of(launch);
    uint64_t time = dependence->has_deciding_variables ? time_of_change_of_variables() : 0;
    for (size_t i = 0; i < dependence->pointers.count; i++) {
        uint64_t pointer = dependence->pointers.items[i].is_deciding ? pointer_at(launch, i) : 0;
        uint64_t changed_at = pointer ? time_of_change_at(pointer) : 0;
        time = changed_at > time ? changed_at : time;
    }
    return time;
}

bool depends_on_memory(const struct launch_inputs *launch) {
    bool depends = dependence_of(launch)->has_deciding_variables;
    FOR_EACH (pointer, dependence_of(launch)->pointers)
        depends |= pointer->is_deciding;
    return depends;
}

static bool changes_deciding_memory(const struct launch_inputs *launch, uint64_t written) {
    const struct dependence *dependence = dependence_of(launch);
    for (size_t i = 0; i < dependence->pointers.count; i++)
        if (dependence->pointers.items[i].is_deciding && pointer_at(launch, i) &&
            would_change(written, pointer_at(launch, i)))
            return true;
    return dependence->has_deciding_variables && would_change_variables(written);
}

static bool decides_for_itself(const struct launch_inputs *launch) {
    const struct dependence *dependence = dependence_of(launch);
    for (size_t i = 0; i < dependence->pointers.count; i++)
        if (dependence->pointers.items[i].is_written && pointer_at(launch, i) &&
            changes_deciding_memory(launch, pointer_at(launch, i)))
            return true;
    return false;
}

static bool data_may_make_race(const struct launch_inputs *launch) {
    return launch->kernel->stores->has_equal_values && !dependence_of(launch)->is_trusted;
}

static bool may_be_original(const struct launch_inputs *launch) {
    return launch->kernel->stores && !data_may_make_race(launch) &&
           may_repeat_with(launch->kernel, dependence_of(launch)) && has_arguments(launch) &&
           time_of_deciding_change(launch) != CHANGES_UNSEEN && !decides_for_itself(launch);
}

/* Hashes words in portions. Its first two are the hash of the earlier ones. */
struct key_builder {
    uint64_t words[64];
    size_t count;
};

static XXH128_hash_t end_key(const struct key_builder *key) {
    return XXH3_128bits(key->words, key->count * sizeof *key->words);
}

static void add_word(struct key_builder *key, uint64_t word) {
    if (key->count == COUNT_OF(key->words)) {
        XXH128_hash_t earlier = end_key(key);
        *key = (struct key_builder){{earlier.low64, earlier.high64}, 2};
    }
    key->words[key->count++] = word;
}

static uint64_t word_at(const uint8_t *bytes, size_t at, size_t size) {
    uint64_t word = 0;
    if (at + sizeof word <= size)
        memcpy(&word, bytes + at, sizeof word);
    else
        memcpy(&word, bytes + at, size - at);
    return word;
}

/* Two variants may have equal bytes at different offsets, so the key names its own. */
static XXH128_hash_t key_of(const struct launch_inputs *launch) {
    const struct dependence *dependence = dependence_of(launch);
    struct key_builder key = {
        {launch->kernel->id, (uintptr_t)launch->variant, launch->shape->shared_bytes}, 3};
    for (size_t axis = 0; axis < 3; axis++) {
        add_word(&key, launch->shape->grid[axis]);
        add_word(&key, launch->shape->block[axis]);
        add_word(&key, launch->shape->cluster[axis] + !launch->shape->cluster[axis]);
    }
    size_t size = dependence->deciding_bits.count < launch->argument_bytes
                      ? dependence->deciding_bits.count
                      : launch->argument_bytes;
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t bits = word_at(dependence->deciding_bits.items, at, size);
        if (bits)
            add_word(&key, word_at(launch->arguments, at, size) & bits);
    }
    for (size_t i = 0; i < dependence->pointers.count; i++) {
        uint64_t pointer = pointer_at(launch, i);
        bool may_move = pointer && !dependence->pointers.items[i].is_deciding;
        add_word(&key, may_move ? pointer | ~(uint64_t)ALIGNMENT_BITS : pointer);
    }
    return end_key(&key);
}

uint64_t short_key_of(const struct launch_inputs *launch) {
    return key_of(launch).low64;
}

static void forget_all(void) {
    size_t cursor = 0;
    for (struct original *original; (original = map_next_item(&originals, &cursor));)
        free(original);
    map_release(&originals);
}

void forget_originals(void) {
    pthread_mutex_lock(&lock);
    forget_all();
    pthread_mutex_unlock(&lock);
}

/* With the lock. */
static struct original *original_with(XXH128_hash_t key) {
    struct original *original = map_get_item(&originals, key.low64);
    return original && original->key == key.high64 ? original : NULL;
}

bool becomes_original(const struct launch_inputs *launch) {
    if (!may_be_original(launch))
        return false;
    XXH128_hash_t key = key_of(launch);
    uint64_t changed_at = time_of_deciding_change(launch);
    pthread_mutex_lock(&lock);
    struct original *last = original_with(key);
    bool is_in_vain = last && !last->has_lasted && last->time < changed_at;
    if (is_in_vain)
        *last = (struct original){key.high64, .time = time_of_last_change()};
    pthread_mutex_unlock(&lock);
    return !is_in_vain;
}

/* Where memory runs out, the next launch is recorded too. */
void add_original(const struct launch_inputs *launch, uint32_t id, struct launch_source source) {
    size_t count = dependence_of(launch)->pointers.count;
    struct original *added = malloc(sizeof *added + count * sizeof *added->pointers);
    if (!added)
        return;
    XXH128_hash_t key = key_of(launch);
    *added = (struct original){key.high64, id, false, source, time_of_last_change()};
    for (size_t i = 0; i < count; i++)
        added->pointers[i] = pointer_at(launch, i);
    in_flight_watch_stores(source.in_flight, source.tag, launch->kernel->stores);
    pthread_mutex_lock(&lock);
    if (originals.count == MOST_ORIGINALS)
        forget_all();
    struct original *stale = map_get_item(&originals, key.low64);
    added->has_lasted = stale && !stale->id;
    free(map_try_put_item(&originals, key.low64, added) ? stale : added);
    pthread_mutex_unlock(&lock);
}

static bool await_end(struct launch_source source, uint32_t id, double patience) {
    struct drain_wait wait = {source.drained, {patience, SILENCES_PER_WAIT * patience}};
    while (in_flight_has(source.in_flight, source.tag, id))
        if (!wait_a_moment(&wait))
            return false;
    return true;
}

/* With the lock, which it gives up while it waits. NULL if there is none that has ended. */
static const struct original *ended_original(XXH128_hash_t key, uint64_t changed_at,
                                             uint32_t submission) {
    struct original *original = original_with(key);
    if (!original || !original->id || original->time < changed_at)
        return NULL;
    original->has_lasted = true;
    if (!original->source.in_flight)
        return original;
    if (original->source.submission == submission)
        return NULL;
    struct original awaited = *original;
    double patience = silent_seconds;
    pthread_mutex_unlock(&lock);
    bool has_ended = await_end(awaited.source, awaited.id, patience);
    pthread_mutex_lock(&lock);
    silent_seconds = has_ended ? FIRST_SILENT_SECONDS : silent_seconds / 2;
    original = map_get_item(&originals, key.low64);
    if (!has_ended || !original || original->id != awaited.id)
        return NULL;
    original->source.in_flight = NULL;
    return original;
}

static struct repeat repeat_of(const struct original *original,
                               const struct launch_inputs *launch) {
    struct repeat repeat = {original->id, .variant = launch->variant};
    const struct dependence *dependence = dependence_of(launch);
    for (size_t i = 0; i < dependence->pointers.count; i++) {
        struct rt_move move = {0, dependence->pointers.items[i].offset + 1,
                               pointer_at(launch, i) - original->pointers[i]};
        if (move.distance && !dependence->pointers.items[i].is_in_map &&
            !TRY_PUSH(repeat.moves, move)) {
            RELEASE(repeat.moves);
            return (struct repeat){0};
        }
    }
    return repeat;
}

struct repeat find_repeat(const struct launch_inputs *launch, uint32_t submission) {
    struct repeat repeat = {0};
    if (!may_be_original(launch))
        return repeat;
    XXH128_hash_t key = key_of(launch);
    uint64_t changed_at = time_of_deciding_change(launch);
    pthread_mutex_lock(&lock);
    const struct original *original = ended_original(key, changed_at, submission);
    if (original && !data_may_make_race(launch))
        repeat = repeat_of(original, launch);
    pthread_mutex_unlock(&lock);
    return repeat;
}

void note_writes(const struct launch_inputs *launch) {
    const struct dependence *dependence = dependence_of(launch);
    if (!dependence->are_writes_known || !has_arguments(launch)) {
        note_change_of_all();
        return;
    }
    if (dependence->writes_variables)
        note_change_of_variables();
    for (size_t i = 0; i < dependence->pointers.count; i++)
        if (dependence->pointers.items[i].is_written && pointer_at(launch, i))
            note_change_at(pointer_at(launch, i));
}
