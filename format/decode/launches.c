#include "format/decode/launches.h"

#include "format/decode/entries.h"

#include <assert.h>
#include <string.h>

struct decoding_limits decoding_limits = {
    .predicted_warps = 1 << 30,
    .warp_events = UINT64_C(1) << 40,
};

static void distances_from_origin(const struct launch_layout *layout, uint32_t block,
                                  int32_t distances[RT_AXES]) {
    for (unsigned axis = 0; axis < RT_AXES; axis++) {
        uint32_t side = (uint32_t)layout->grid[axis];
        assert(side);
        uint32_t rest = block < side ? 0 : block / side; /* Most grids need no division. */
        distances[axis] = (int32_t)(block - rest * side - rt_origin(side));
        block = rest;
    }
}

static bool copy_words(struct packet_copy *copy, const uint64_t *words, size_t count) {
    if (!TRY_RESERVE(copy->words, count))
        return false;
    copy->words.count = count;
    memcpy(copy->words.items, words, count * sizeof *words);
    return true;
}

static bool find_moving_words(struct reference_logs *references, unsigned warp) {
    const struct packet_copy *logs = references->of[warp];
    references->moving[warp].count = 0;
    for (size_t i = RT_LOG_HEADER_WORDS; i < logs[0].words.count; i++) {
        bool moves = false;
        for (const struct packet_copy *next = logs + 1; next < logs + RT_TEACHERS; next++)
            moves |= i < next->words.count && next->words.items[i] != logs[0].words.items[i];
        if (moves && !TRY_PUSH(references->moving[warp], (uint16_t)i))
            return false;
    }
    return true;
}

bool launch_keep_reference(struct launch_progress *launch, const struct rt_packet *packet) {
    if (!launch->references && !(launch->references = try_zeroed(1, sizeof *launch->references)))
        return false;
    int32_t distances[RT_AXES];
    distances_from_origin(launch->layout, (uint32_t)packet->block, distances);
    unsigned which = rt_teacher_at(distances[0], distances[1], distances[2]);
    return which == RT_TEACHERS || (copy_words(&launch->references->of[packet->warp][which],
                                               packet->words, packet->word_count) &&
                                    find_moving_words(launch->references, packet->warp));
}

bool launch_can_be_predicted(const struct launch_progress *launch, const struct rt_packet *rest) {
    const struct launch_layout *layout = launch->layout;
    uint64_t silent_threads = rest->words[2];
    return launch->references && layout->recorded_blocks == layout->blocks &&
           launch->ended_threads + silent_threads == (uint64_t)layout->blocks * layout->threads;
}

/* The sum stops once it is beyond the limit, so it cannot overflow. */
bool launch_prediction_is_too_large(const struct launch_progress *launch) {
    const struct launch_layout *layout = launch->layout;
    uint64_t steps = 0;
    for (unsigned warp = 0; warp < layout->warps; warp++) {
        const struct packet_copy *origin = &launch->references->of[warp][0];
        if (!origin->words.count)
            continue;
        const uint64_t *end = origin->words.items + origin->words.count;
        for (const uint64_t *at = origin->words.items + RT_LOG_HEADER_WORDS, *next = NULL;
             at < end && (next = entry_end(at, end)); at = next) {
            steps += entry_count_steps(stretch_of_header(layout->code, *at), at, next);
            if (steps > decoding_limits.warp_events / layout->blocks)
                return true;
        }
    }
    return (uint64_t)layout->blocks * layout->warps > decoding_limits.predicted_warps;
}

/* The reference logs differ only in the bases of their rows, so all words are treated as bases. */
enum rt_status launch_predict(const struct launch_progress *launch, uint32_t block, unsigned warp,
                              struct packet_copy *room, struct rt_packet *packet) {
    assert(block < launch->layout->blocks && warp < launch->layout->warps);
    const struct packet_copy *logs = launch->references ? launch->references->of[warp] : NULL;
    size_t count = logs ? logs[0].words.count : 0;
    if (!count)
        return RT_CORRUPT;
    const uint64_t *origin = logs[0].words.items;
    if (!copy_words(room, origin, count))
        return RT_SYSTEM;
    uint64_t *words = room->words.items;
    int32_t distances[RT_AXES];
    distances_from_origin(launch->layout, block, distances);
    for (unsigned axis = 0; axis < RT_AXES; axis++) {
        const uint64_t *next = logs[1 + axis].words.items;
        uint64_t distance = (uint64_t)(int64_t)distances[axis];
        if (!distance)
            continue;
        if (logs[1 + axis].words.count != count)
            return RT_CORRUPT;
        FOR_EACH (at, launch->references->moving[warp])
            words[*at] = (words[*at] & ~rt_field_max(RT_ROW_BASE)) |
                         rt_pack(words[*at] + (next[*at] - origin[*at]) * distance, RT_ROW_BASE);
    }
    *packet = (struct rt_packet){.warp = warp,
                                 .block = block,
                                 .last = true,
                                 .words = words,
                                 .word_count = (uint32_t)count,
                                 .kind = RT_PACKET_LOG};
    return RT_OK;
}

void launch_progress_release(struct launch_progress *launch) {
    for (unsigned i = 0; launch->references && i < RT_BLOCK_WARPS * RT_TEACHERS; i++)
        RELEASE(launch->references->of[i / RT_TEACHERS][i % RT_TEACHERS].words);
    for (unsigned warp = 0; launch->references && warp < RT_BLOCK_WARPS; warp++)
        RELEASE(launch->references->moving[warp]);
    discard(launch->references);
    launch->references = NULL;
    RELEASE(launch->ended_blocks);
}
