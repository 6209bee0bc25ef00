#include "analyzer/decode/lessons.h"

#include <string.h>

static void find_distances(const struct launch *launch, uint32_t block,
                           int32_t distances[RT_AXES]) {
    for (unsigned axis = 0; axis < RT_AXES; axis++) {
        uint32_t side = (uint32_t)launch->record.grid[axis];
        distances[axis] = (int32_t)(block % side - rt_origin(side));
        block /= side;
    }
}

void lessons_keep(struct lessons *lessons, const struct launch *launch,
                  const struct rt_packet *packet) {
    int32_t distances[RT_AXES];
    find_distances(launch, (uint32_t)packet->block, distances);
    unsigned teacher = rt_teacher_at(distances[0], distances[1], distances[2]);
    if (teacher == RT_TEACHERS)
        return;
    struct kept_log *lesson = &lessons->of[packet->warp][teacher];
    RESERVE(lesson->words, packet->word_count);
    lesson->words.count = packet->word_count;
    memcpy(lesson->words.items, packet->words, packet->word_count * sizeof *packet->words);
}

void lessons_free(struct lessons *lessons) {
    for (unsigned i = 0; lessons && i < RT_BLOCK_WARPS * RT_TEACHERS; i++)
        RELEASE(lessons->of[i / RT_TEACHERS][i % RT_TEACHERS].words);
    discard(lessons);
}

/* The teachers' packets differ only in the bases of their rows. */
bool predict_packet(const struct lessons *lessons, const struct launch *launch, uint32_t block,
                    unsigned warp, struct kept_log *room, struct rt_packet *packet) {
    const struct kept_log *teachers = lessons->of[warp];
    const uint64_t *origin = teachers[0].words.items;
    size_t count = teachers[0].words.count;
    if (!count)
        return false;
    RESERVE(room->words, count);
    uint64_t *words = memcpy(room->words.items, origin, count * sizeof *words);
    int32_t distances[RT_AXES];
    find_distances(launch, block, distances);
    for (unsigned axis = 0; axis < RT_AXES; axis++) {
        const uint64_t *next = teachers[1 + axis].words.items;
        if (distances[axis] && teachers[1 + axis].words.count != count)
            return false;
        for (size_t i = RT_LOG_HEADER_WORDS; distances[axis] && i < count; i++)
            words[i] =
                (words[i] & ~rt_field_max(RT_ROW_BASE)) |
                rt_pack(words[i] + (next[i] - origin[i]) * (uint64_t)(int64_t)distances[axis],
                        RT_ROW_BASE);
    }
    *packet = (struct rt_packet){.warp = warp,
                                 .block = block,
                                 .last = true,
                                 .words = words,
                                 .word_count = (uint32_t)count,
                                 .kind = RT_PACKET_LOG};
    return true;
}
