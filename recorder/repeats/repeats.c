#include "recorder/repeats/repeats.h"

#include "recorder/output/threads.h"
#include "recorder/repeats/changes.h"
#include "support/system.h"

#include <string.h>
#include <xxhash.h>

enum {
    MOST_ORIGINALS = 1 << 16, /* Then all are forgotten, so that memory stays flat. */
    ALIGNMENT_BITS = 0xf,
    POLL_MICROSECONDS = 10,
};

/* The original may stand behind work that waits for the present launch. So a wait is given up, and
 * the next ones sooner. */
#define FIRST_SILENT_SECONDS 2.0
#define SILENCES_PER_WAIT 15

struct original {
    uint64_t key; /* The high half. */
    uint32_t id;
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

bool may_be_original(const struct launch_inputs *launch) {
    return launch->kernel->stores && !data_may_make_race(launch) &&
           may_repeat_with(launch->kernel, dependence_of(launch)) && has_arguments(launch) &&
           time_of_deciding_change(launch) != CHANGES_UNSEEN && !decides_for_itself(launch);
}

static XXH128_hash_t chained(XXH128_hash_t key, const void *bytes, size_t size) {
    const XXH128_hash_t both[] = {key, XXH3_128bits(bytes, size)};
    return XXH3_128bits(both, sizeof both);
}

static XXH128_hash_t key_of(const struct launch_inputs *launch) {
    const struct dependence *dependence = dependence_of(launch);
    struct launch_shape shape = *launch->shape;
    for (size_t axis = 0; axis < 3; axis++)
        shape.cluster[axis] += !shape.cluster[axis];
    XXH128_hash_t key = XXH3_128bits_withSeed(&shape, sizeof shape, launch->kernel->id);
    /* Two variants may have equal bytes at different offsets. */
    key = launch->variant
              ? chained(key, &(uintptr_t){(uintptr_t)launch->variant}, sizeof(uintptr_t))
              : key;
    uint8_t deciding[256];
    size_t count = 0;
    for (size_t i = 0; i < dependence->deciding_bits.count && i < launch->argument_bytes; i++) {
        deciding[count] = launch->arguments[i] & dependence->deciding_bits.items[i];
        count += dependence->deciding_bits.items[i] != 0;
        if (count == sizeof deciding) {
            key = chained(key, deciding, count);
            count = 0;
        }
    }
    key = chained(key, deciding, count);
    for (size_t i = 0; i < dependence->pointers.count; i++) {
        uint64_t pointer = pointer_at(launch, i);
        if (pointer && !dependence->pointers.items[i].is_deciding)
            pointer = pointer | ~(uint64_t)ALIGNMENT_BITS;
        key = chained(key, &pointer, sizeof pointer);
    }
    return key;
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

/* Where memory runs out, the next launch is recorded too. */
void add_original(const struct launch_inputs *launch, uint32_t id, struct launch_source source) {
    size_t count = dependence_of(launch)->pointers.count;
    struct original *added = malloc(sizeof *added + count * sizeof *added->pointers);
    if (!added)
        return;
    XXH128_hash_t key = key_of(launch);
    *added = (struct original){key.high64, id, source, time_of_last_change()};
    for (size_t i = 0; i < count; i++)
        added->pointers[i] = pointer_at(launch, i);
    in_flight_watch_stores(source.in_flight, source.tag, launch->kernel->stores);
    pthread_mutex_lock(&lock);
    if (originals.count == MOST_ORIGINALS)
        forget_all();
    struct original *stale = map_get_item(&originals, key.low64);
    free(map_try_put_item(&originals, key.low64, added) ? stale : added);
    pthread_mutex_unlock(&lock);
}

static bool await_end(struct launch_source source, uint32_t id, double patience) {
    double start = seconds_now();
    double moved_at = start;
    for (uint64_t drained = 0; in_flight_has(source.in_flight, source.tag, id);) {
        double now = seconds_now();
        uint64_t present = __atomic_load_n(source.drained, __ATOMIC_RELAXED);
        moved_at = present == drained ? moved_at : now;
        drained = present;
        if (now - moved_at >= patience || now - start >= SILENCES_PER_WAIT * patience)
            return false;
        sleep_microseconds(POLL_MICROSECONDS);
    }
    return true;
}

/* With the lock, which it gives up while it waits. NULL if there is none that has ended. */
static const struct original *ended_original(XXH128_hash_t key, uint64_t changed_at,
                                             uint32_t submission) {
    struct original *original = map_get_item(&originals, key.low64);
    if (!original || original->key != key.high64 || original->time < changed_at)
        return NULL;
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
    struct repeat repeat = {original->id};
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
