#include "recorder/code/rewrite/probe_tasks.h"

#include "support/paths.h"
#include "support/vector.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Sites with these move their data by other means than a lane's own access. */
    UNPROBED_FLAGS = RT_SITE_WARP_WIDE | RT_SITE_TRANSFER | RT_SITE_MATRIX | RT_SITE_BULK_GROUP |
                     RT_SITE_ASYNC_PROXY,
};

static uint32_t tasks;
static uint64_t delay[DELAY_FIELDS];
static uint64_t *compared;
static size_t compared_count;

static size_t read_numbers(const char *text, uint64_t *numbers, size_t capacity) {
    size_t count = 0;
    for (char *end = NULL; text && *text && count < capacity; text = end + (*end != '\0'))
        numbers[count++] = strtoull(text, &end, 10);
    return count;
}

static int compare_numbers(const void *left, const void *right) {
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

bool probes_start(void) {
    const char *places = getenv(COMPARE_VARIABLE);
    size_t capacity = places ? strlen(places) : 0;
    free(compared);
    if (!(compared = calloc(capacity + 1, sizeof *compared)))
        return false;
    compared_count = read_numbers(places, compared, capacity);
    qsort(compared, compared_count, sizeof *compared, compare_numbers);
    bool delays = read_numbers(getenv(DELAY_VARIABLE), delay, DELAY_FIELDS) == DELAY_FIELDS;
    tasks = (getenv(DIGESTS_VARIABLE) ? PROBE_DIGEST : 0U) | (compared_count ? PROBE_COMPARE : 0U) |
            (delays ? PROBE_DELAY : 0U);
    return true;
}

uint32_t probe_tasks(void) {
    return tasks;
}

uint64_t field_of_side(unsigned side, enum side_field field) {
    return delay[DELAY_SIDES + side * SIDE_FIELDS + field];
}

struct probe_state initial_probe_state(const struct side_sites *sides) {
    struct probe_state state = {tasks, (uint32_t)delay[DELAY_SIDE],
                                .address = (uint32_t)delay[DELAY_ADDRESS],
                                .nanoseconds = delay[DELAY_NANOSECONDS], .sides = sides};
    for (unsigned side = 0; side < 2; side++) {
        state.blocks[side] = (uint32_t)field_of_side(side, SIDE_BLOCK);
        state.threads[side] = (uint32_t)field_of_side(side, SIDE_THREAD);
    }
    return state;
}

/* The first line of the user's counts, else a place without a line, else the innermost. */
void consider_place(struct place_finder *finder, const char *file, uint64_t line) {
    bool has_line = file && *file && line;
    if (finder->is_final || (finder->has_any && has_line && is_system_source(file)))
        return;
    finder->number = place_number(file, line, finder->offset);
    finder->has_any = true;
    finder->is_final = has_line && !is_system_source(file);
}

bool is_compared(const struct rt_site *site, uint32_t place) {
    return (tasks & PROBE_COMPARE) && site->operation == RT_OP_STORE &&
           !(site->flags & UNPROBED_FLAGS) &&
           bsearch(&(uint64_t){place}, compared, compared_count, sizeof *compared, compare_numbers);
}

bool is_of_side(const struct rt_site *site, uint32_t place, unsigned side) {
    return (tasks & PROBE_DELAY) && site->operation <= RT_OP_COMPARE_AND_SWAP &&
           !(site->flags & UNPROBED_FLAGS) && place == field_of_side(side, SIDE_PLACE) &&
           (site->operation != RT_OP_LOAD) == field_of_side(side, SIDE_WRITES) &&
           (site->space & (delay[DELAY_IS_SHARED] ? RT_SPACE_SHARED : RT_SPACE_GLOBAL));
}
