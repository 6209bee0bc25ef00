/* Packet headers, and the binary engine's tokens, which recorder/device/encoder.h writes. */
#include "racetape/events.h"

#include "format/decode/token_forms.h"
#include "racetape/logs.h"

#include <string.h>

enum rt_status rt_next_packet(struct rt_cursor *cursor, struct rt_packet *packet) {
    if (cursor->next == cursor->end)
        return RT_END;
    const uint64_t *words = (const void *)cursor->next;
    size_t available = (size_t)(cursor->end - cursor->next) / sizeof *words;
    if (available < RT_PACKET_HEADER_WORDS)
        return RT_CORRUPT;
    *packet = (struct rt_packet){
        .launch = (uint32_t)rt_unpack(words[0], RT_PACKET_LAUNCH),
        .word_count = (uint32_t)rt_unpack(words[0], RT_PACKET_WORDS),
        .last = rt_unpack(words[0], RT_PACKET_LAST),
        .block = rt_unpack(words[1], RT_PACKET_BLOCK),
        .warp = (uint32_t)rt_unpack(words[1], RT_PACKET_WARP),
        .sequence = (uint32_t)rt_unpack(words[1], RT_PACKET_SEQUENCE),
        .words = words,
        .kind = (enum rt_packet_kind)rt_unpack(words[0], RT_PACKET_KIND),
    };
    uint32_t header_words = packet->kind ? RT_LOG_HEADER_WORDS : RT_PACKET_HEADER_WORDS;
    if (packet->word_count < header_words || packet->word_count > available)
        return RT_CORRUPT;
    cursor->next += packet->word_count * sizeof *words;
    return RT_OK;
}

void rt_decoder_reset(struct rt_decoder *decoder) {
    decoder->next = decoder->end = NULL;
    memset(decoder->defined_entries, 0, sizeof decoder->defined_entries);
    decoder->defined_patterns = 0;
}

void rt_decoder_feed(struct rt_decoder *decoder, const struct rt_packet *packet) {
    decoder->next = packet->words + RT_PACKET_HEADER_WORDS;
    decoder->end = packet->words + packet->word_count;
}

static int64_t offset_of_rank(const uint64_t *offsets, unsigned rank) {
    return rt_unpack_signed(offsets[rank / 2] >> (rank % 2 * 32), RT_SHAPE_OFFSET);
}

int64_t rt_lane_offset(const struct rt_shape *shape, unsigned lane) {
    if (!shape->offsets)
        return (int64_t)shape->lane_stride * ((int)lane - __builtin_ctz(shape->lanes));
    uint32_t below = shape->lanes & ((1U << lane) - 1);
    return offset_of_rank(shape->offsets,
                          shape->lanes == UINT32_MAX ? lane : (unsigned)__builtin_popcount(below));
}

static void include_offset(struct rt_shape *shape, int64_t offset) {
    shape->lowest = offset < shape->lowest ? offset : shape->lowest;
    shape->highest = offset > shape->highest ? offset : shape->highest;
}

/* The next `count` words, or NULL if the packet ends first. */
static const uint64_t *take_words(struct rt_decoder *decoder, size_t count) {
    if (count > (size_t)(decoder->end - decoder->next))
        return NULL;
    decoder->next += count;
    return decoder->next - count;
}

static bool decode_lanes(struct rt_decoder *decoder, const uint64_t *words,
                         struct rt_shape *shape) {
    *shape = (struct rt_shape){.lanes = (uint32_t)rt_unpack(words[1], RT_TOKEN_LANES)};
    if (!shape->lanes)
        return false;
    uint64_t type = rt_unpack(words[0], RT_TOKEN_TYPE);
    if (type == RT_TOKEN_STRIDED) {
        shape->lane_stride = (int32_t)rt_unpack_signed(words[1], RT_SHAPE_LANE_STRIDE);
        include_offset(shape, rt_lane_offset(shape, 31 - (unsigned)__builtin_clz(shape->lanes)));
        return true;
    }
    uint64_t pattern = rt_unpack(words[1], RT_SHAPE_PATTERN);
    if (type == RT_TOKEN_PATTERNED) {
        if (!(decoder->defined_patterns >> pattern & 1) ||
            decoder->patterns[pattern].lanes != shape->lanes)
            return false;
        *shape = decoder->patterns[pattern];
        return true;
    }
    unsigned count = (unsigned)__builtin_popcount(shape->lanes);
    shape->offsets = take_words(decoder, (count + 1) / 2);
    if (!shape->offsets)
        return false;
    for (unsigned rank = 0; rank < count; rank++)
        include_offset(shape, offset_of_rank(shape->offsets, rank));
    decoder->patterns[pattern] = *shape;
    decoder->defined_patterns |= 1U << pattern;
    return true;
}

static const struct rt_event *decode_shape(struct rt_decoder *decoder) {
    const uint64_t *words = take_words(decoder, SHAPE_WORDS);
    if (!words)
        return NULL;
    uint8_t index = (uint8_t)rt_unpack(words[0], RT_TOKEN_ENTRY);
    struct rt_event *event = &decoder->entries[index];
    *event = (struct rt_event){
        .kind = RT_EVENT_ACCESS,
        .site = (uint32_t)rt_unpack(words[0], RT_TOKEN_SITE),
        .address = rt_unpack(words[2], RT_SHAPE_ADDRESS),
        .count = 1,
        .byte_mask = (uint16_t)rt_unpack(words[0], RT_SHAPE_BYTES),
        .flags = (uint8_t)rt_unpack(words[0], RT_SHAPE_FLAGS),
        .entry = index,
    };
    decoder->defined_entries[index / 64] |= UINT64_C(1) << index % 64;
    return event->byte_mask && decode_lanes(decoder, words, &event->shape) ? event : NULL;
}

static const struct rt_event *decode_run(struct rt_decoder *decoder) {
    uint64_t word = *decoder->next++;
    uint64_t index = rt_unpack(word, RT_TOKEN_ENTRY);
    if (!(decoder->defined_entries[index / 64] >> index % 64 & 1))
        return NULL;
    struct rt_event *event = &decoder->entries[index];
    int64_t stride = rt_unpack_signed(word, RT_RUN_STRIDE);
    event->address += (uint64_t)((int64_t)event->stride * (event->count - 1) + stride);
    event->stride = (int32_t)stride;
    event->count = (uint32_t)rt_unpack(word, RT_RUN_COUNT);
    event->continues = true;
    return event->count ? event : NULL;
}

static const struct rt_event *decode_other(struct rt_decoder *decoder) {
    uint64_t operands = rt_unpack(*decoder->next, RT_EVENT_OPERANDS);
    const uint64_t *words = take_words(decoder, EVENT_WORDS + operands);
    if (!words)
        return NULL;
    struct rt_event *event = &decoder->other;
    *event = (struct rt_event){
        .kind = (enum rt_event_kind)rt_unpack(words[0], RT_EVENT_KIND),
        .site = (uint32_t)rt_unpack(words[0], RT_TOKEN_SITE),
        .shape.lanes = (uint32_t)rt_unpack(words[1], RT_TOKEN_LANES),
        .argument = (uint32_t)rt_unpack(words[1], RT_EVENT_ARGUMENT),
        .operands = {operands > 0 ? words[2] : 0, operands > 1 ? words[3] : 0},
        .all_operands = words + EVENT_WORDS,
        .operand_count = (uint32_t)operands,
    };
    return event->kind != RT_EVENT_ACCESS && event->shape.lanes ? event : NULL;
}

/* A lane below address zero, or beyond the highest, cannot come from a GPU. */
static bool is_addressable(const struct rt_event *event) {
    uint64_t last = event->address + (uint64_t)((int64_t)event->stride * (event->count - 1));
    uint64_t lowest = (uint64_t)event->shape.lowest;
    return ((event->address + lowest) | (last + lowest)) <= rt_field_max(RT_SHAPE_ADDRESS);
}

enum rt_status rt_next_event(struct rt_decoder *decoder, const struct rt_event **event) {
    *event = NULL;
    if (decoder->next == decoder->end)
        return RT_END;
    const struct rt_event *decoded = NULL;
    switch (rt_unpack(*decoder->next, RT_TOKEN_TYPE)) {
    case RT_TOKEN_RUN:
        decoded = decode_run(decoder);
        break;
    case RT_TOKEN_STRIDED:
    case RT_TOKEN_SCATTERED:
    case RT_TOKEN_PATTERNED:
        decoded = decode_shape(decoder);
        break;
    case RT_TOKEN_EVENT:
        decoded = decode_other(decoder);
        break;
    default:
        break;
    }
    if (!decoded || !is_addressable(decoded)) {
        rt_decoder_reset(decoder);
        return RT_CORRUPT;
    }
    *event = decoded;
    return RT_OK;
}
