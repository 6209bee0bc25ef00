/* Packet headers, and the binary engine's tokens, which recorder/device/encoder.h writes. */
#include "format/decode/tokens.h"

#include "format/decode/shapes.h"
#include "racetape/logs.h"
#include "support/bits.h"

#include <string.h>

enum {
    VECTOR_LANES = 16, /* A loop of this fixed count is vectorised. */
};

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

int64_t rt_lane_offset(const struct rt_shape *shape, unsigned lane) {
    if (!shape->offsets)
        return (int64_t)shape->lane_stride * ((int)lane - __builtin_ctz(shape->lanes));
    uint32_t below = shape->lanes & ((1U << lane) - 1);
    return offset_of_rank(shape->offsets,
                          shape->lanes == UINT32_MAX ? lane : (unsigned)__builtin_popcount(below));
}

/* The next `count` words, or NULL if the packet ends first. */
static const uint64_t *take_words(struct rt_decoder *decoder, size_t count) {
    if (count > (size_t)(decoder->end - decoder->next))
        return NULL;
    decoder->next += count;
    return decoder->next - count;
}

/* A lane below address zero, or beyond the highest, cannot come from a GPU. */
static bool is_addressable(uint64_t lowest) {
    return lowest <= rt_field_max(RT_SHAPE_ADDRESS);
}

static inline void include_offset(int32_t *lowest, int32_t *highest, int32_t offset) {
    *lowest = offset < *lowest ? offset : *lowest;
    *highest = offset > *highest ? offset : *highest;
}

static bool decode_pattern(struct rt_decoder *decoder, const uint64_t *words, uint32_t lanes,
                           struct rt_shape *shape) {
    uint64_t pattern = rt_unpack(words[1], RT_SHAPE_PATTERN);
    if (rt_unpack(words[0], RT_TOKEN_TYPE) == RT_TOKEN_PATTERNED) {
        if (!(decoder->defined_patterns >> pattern & 1) ||
            decoder->patterns[pattern].lanes != lanes)
            return false;
        *shape = decoder->patterns[pattern];
        return true;
    }
    unsigned count = count_bits(lanes);
    const uint64_t *offsets = take_words(decoder, (count + 1) / 2);
    if (!offsets)
        return false;
    int32_t lowest = 0;
    int32_t highest = 0;
    unsigned rank = 0;
    for (; rank + VECTOR_LANES <= count; rank += VECTOR_LANES)
        for (size_t i = 0; i < VECTOR_LANES; i++)
            include_offset(&lowest, &highest, offset_of_rank(offsets + rank / 2, i));
    for (; rank < count; rank++)
        include_offset(&lowest, &highest, offset_of_rank(offsets, rank));
    decoder->patterns[pattern] = *shape = (struct rt_shape){lanes, 0, offsets, lowest, highest};
    decoder->defined_patterns |= 1U << pattern;
    return true;
}

static const struct rt_event *decode_shape(struct rt_decoder *decoder) {
    const uint64_t *words = take_words(decoder, SHAPE_WORDS);
    if (!words)
        return NULL;
    uint64_t first = words[0];
    uint32_t lanes = (uint32_t)rt_unpack(words[1], RT_TOKEN_LANES);
    int32_t lane_stride = (int32_t)rt_unpack_signed(words[1], RT_SHAPE_LANE_STRIDE);
    uint64_t address = rt_unpack(words[2], RT_SHAPE_ADDRESS);
    uint8_t index = (uint8_t)rt_unpack(first, RT_TOKEN_ENTRY);
    if (!lanes || !rt_unpack(first, RT_SHAPE_BYTES))
        return NULL;
    struct rt_event *event = &decoder->entries[index];
    reset_event(event, RT_EVENT_ACCESS, lanes);
    event->site = (uint32_t)rt_unpack(first, RT_TOKEN_SITE);
    event->address = address;
    event->count = 1;
    event->byte_mask = (uint16_t)rt_unpack(first, RT_SHAPE_BYTES);
    event->flags = (uint8_t)rt_unpack(first, RT_SHAPE_FLAGS);
    event->entry = index;
    decoder->defined_entries[index / 64] |= UINT64_C(1) << index % 64;
    if (rt_unpack(first, RT_TOKEN_TYPE) == RT_TOKEN_STRIDED) {
        event->shape = strided_shape(lanes, lane_stride);
        event->shape.lane_stride = lane_stride;
    } else if (!decode_pattern(decoder, words, lanes, &event->shape)) {
        return NULL;
    }
    return is_addressable(address + (uint64_t)event->shape.lowest) ? event : NULL;
}

static const struct rt_event *decode_run(struct rt_decoder *decoder) {
    uint64_t word = *decoder->next++;
    uint64_t index = rt_unpack(word, RT_TOKEN_ENTRY);
    if (!(decoder->defined_entries[index / 64] >> index % 64 & 1))
        return NULL;
    struct rt_event *event = &decoder->entries[index];
    int64_t stride = rt_unpack_signed(word, RT_RUN_STRIDE);
    uint32_t count = (uint32_t)rt_unpack(word, RT_RUN_COUNT);
    event->address += (uint64_t)((int64_t)event->stride * (event->count - 1) + stride);
    event->stride = (int32_t)stride;
    event->count = count;
    event->continues = true;
    uint64_t lowest = event->address + (uint64_t)event->shape.lowest;
    return count && is_addressable(lowest | (lowest + (uint64_t)(stride * (count - 1)))) ? event
                                                                                         : NULL;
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

const struct rt_event *decode_token(struct rt_decoder *decoder) {
    uint64_t type = rt_unpack(*decoder->next, RT_TOKEN_TYPE);
    const struct rt_event *event = type >= RT_TOKEN_STRIDED && type <= RT_TOKEN_PATTERNED
                                       ? decode_shape(decoder)
                                   : type == RT_TOKEN_RUN   ? decode_run(decoder)
                                   : type == RT_TOKEN_EVENT ? decode_other(decoder)
                                                            : NULL;
    if (!event)
        rt_decoder_reset(decoder);
    return event;
}

enum rt_status rt_next_event(struct rt_decoder *decoder, const struct rt_event **event) {
    *event = NULL;
    if (decoder->next == decoder->end)
        return RT_END;
    return (*event = decode_token(decoder)) ? RT_OK : RT_CORRUPT;
}
