/* Packs the values that a cell has in the lanes of a warp; format/logs.c reads them. */
#ifndef RACETAPE_DEVICE_ROWS_H
#define RACETAPE_DEVICE_ROWS_H

#include "recorder/device/intrinsics.h"

enum sink_mode {
    SINK_COUNTS, /* It also hashes all but the rows' bases. */
    SINK_STAGES, /* In local memory. */
    SINK_WRITES,
};

/* The bus wants whole lines, so each lane holds one word of the next. */
struct sink {
    enum sink_mode mode;
    uint32_t lanes, rank;
    uint32_t words;  /* In the lines before this one. */
    uint32_t filled; /* Of this one. */
    uint64_t held;
    uint32_t stage;
    const struct device_ring *ring;
    uint64_t position;
};

DEVICE uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

DEVICE void write_to_ring(bool condition, const struct device_ring *ring, uint64_t position,
                          uint64_t word) {
    uint64_t capacity = read_cached(&ring->capacity);
    write_if(condition, &ring_words(ring)[position & (capacity - 1)],
             word | ring_lap_bit(position, capacity));
}

DEVICE void end_line(struct sink *sink) {
    if (sink->mode == SINK_STAGES)
        write_cell(sink->stage + sink->words / RT_WARP_LANES * CELL_BYTES, sink->held);
    else if (sink->mode == SINK_WRITES)
        write_to_ring(sink->rank < sink->filled, sink->ring,
                      sink->position + sink->words + sink->rank, sink->held);
    sink->words += sink->filled;
    sink->filled = 0;
}

DEVICE void put_word(struct sink *sink, uint64_t word, bool is_base) {
    ASSERT_ON_CPU(sink->filled < lane_count(sink->lanes));
    if (sink->mode == SINK_COUNTS)
        sink->held = mix(sink->held, is_base ? rt_unpack(word, RT_ROW_FORM) : word);
    else if (sink->rank == sink->filled)
        sink->held = word;
    if (++sink->filled == lane_count(sink->lanes))
        end_line(sink);
}

/* From lane `first` on. What the fields beyond the last lane get does not matter. */
DEVICE uint64_t gather_word(uint32_t lanes, uint64_t offset, unsigned first, unsigned per_word) {
    uint64_t word = 0;
    UNROLLED
    for (unsigned field = 0; field < per_word; field++) {
        unsigned lane = (first + field) % RT_WARP_LANES;
        uint64_t part = per_word == 1 ? from_lane(lanes, offset, lane)
                                      : word_from_lane(lanes, (uint32_t)offset, lane);
        word |= (lanes == UINT32_MAX || (lanes >> lane & 1) ? part : 0)
                << field * rt_packed_bits(per_word);
    }
    return word;
}

DEVICE uint64_t gather_any_word(uint32_t lanes, uint64_t offset, unsigned first,
                                unsigned per_word) {
    return per_word == 7   ? gather_word(lanes, offset, first, 7)
           : per_word == 4 ? gather_word(lanes, offset, first, 4)
           : per_word == 3 ? gather_word(lanes, offset, first, 3)
           : per_word == 2 ? gather_word(lanes, offset, first, 2)
                           : gather_word(lanes, offset, first, 1);
}

DEVICE void put_offsets(struct sink *sink, uint32_t present, uint64_t offset, unsigned per_word) {
    unsigned others = last_lane(present) - first_lane(present);
    uint32_t left = per_word == 7   ? (others + 6) / 7
                    : per_word == 3 ? (others + 2) / 3
                                    : (others + per_word - 1) >> per_word / 2;
    if (sink->mode == SINK_COUNTS)
        sink->held = mix(sink->held, offset);
    unsigned next = first_lane(present) + 1;
    ROLLED
    while (left) {
        uint32_t room = lane_count(sink->lanes) - sink->filled;
        uint32_t count = left < room ? left : room;
        if (sink->mode != SINK_COUNTS) {
            uint64_t word = gather_any_word(
                sink->lanes, offset, next + (sink->rank - sink->filled) * per_word, per_word);
            sink->held = sink->rank >= sink->filled ? word : sink->held;
        }
        next += count * per_word;
        left -= count;
        sink->filled += count;
        if (count == room)
            end_line(sink);
    }
}

DEVICE bool all_fit(uint32_t lanes, int32_t value, unsigned bits) {
    return !ballot(lanes, (uint32_t)value + (1U << (bits - 1)) >= 1U << bits);
}

/* For offsets of 32 bits. 1 if they need them all. */
DEVICE unsigned offsets_per_word(uint32_t lanes, int32_t offset) {
    return all_fit(lanes, offset, 9)    ? 7
           : all_fit(lanes, offset, 15) ? 4
           : all_fit(lanes, offset, 21) ? 3
           : all_fit(lanes, offset, 31) ? 2
                                        : 1;
}

/* The host could not extrapolate a short row. So only staged packets have them, and a reference
 * warp's packet is never staged. */
DEVICE bool may_be_short(const struct sink *sink, uint64_t base, uint32_t present) {
    return sink->mode == SINK_STAGES && present == UINT32_MAX &&
           base <= rt_field_max(RT_SHORT_ROW_BASE);
}

DEVICE uint64_t jump_at(int32_t jump, uint32_t breaks) {
    return breaks ? word_from_lane(UINT32_MAX, (uint32_t)jump, first_lane(breaks)) : 0;
}

/* For a whole warp. False if its offsets, which fit 32 bits, break their stride too often. */
DEVICE bool put_short_strides(struct sink *sink, uint64_t base, int32_t offset) {
    int32_t stride = (int32_t)word_from_lane(UINT32_MAX, (uint32_t)offset, 1);
    stride = rt_fits_signed(stride, RT_SHORT_ROW_STRIDE) ? stride : 0;
    int64_t jump =
        (int64_t)offset - stride -
        (int32_t)word_from_lane(UINT32_MAX, (uint32_t)offset, (this_lane() - 1) % RT_WARP_LANES);
    uint32_t breaks = ballot(UINT32_MAX, jump != 0) & ~1U;
    if (lane_count(breaks) > RT_ROW_MAX_BREAKS ||
        (breaks && (ballot(UINT32_MAX, !rt_fits_signed(jump, RT_ROW_FIRST_JUMP)) & breaks)))
        return false;
    put_word(sink,
             base | rt_pack((uint64_t)stride, RT_SHORT_ROW_STRIDE) |
                 rt_pack(breaks ? RT_ROW_SHORT_BROKEN : RT_ROW_SHORT_STRIDED, RT_ROW_FORM),
             true);
    if (breaks)
        put_word(sink, breaks | rt_pack(jump_at((int32_t)jump, breaks), RT_ROW_FIRST_JUMP), false);
    breaks &= breaks - 1;
    if (breaks)
        put_word(sink,
                 rt_pack(jump_at((int32_t)jump, breaks), RT_ROW_SECOND_JUMP) |
                     rt_pack(jump_at((int32_t)jump, breaks & (breaks - 1)), RT_ROW_THIRD_JUMP),
                 false);
    return true;
}

/* `is_near`: all offsets fit 32 bits. */
DEVICE void put_packed_row(struct sink *sink, uint64_t base, uint32_t present, int64_t offset,
                           bool is_near) {
    uint32_t lanes = sink->lanes;
    unsigned shift = 0;
    if (is_near)
        shift = ballot(lanes, offset & 3) ? 0 : 2;
    else
        shift = ballot(lanes, (uint32_t)offset) ? 0 : 32;
    offset >>= shift;
    unsigned per_word = is_near || shift ? offsets_per_word(lanes, (int32_t)offset) : 1;
    if (may_be_short(sink, base, present)) {
        put_word(sink,
                 base | rt_pack(shift, RT_SHORT_ROW_SHIFT) |
                     rt_pack(per_word, RT_SHORT_ROW_PER_WORD) |
                     rt_pack(RT_ROW_SHORT_PACKED, RT_ROW_FORM),
                 true);
    } else {
        put_word(sink, base | rt_pack(RT_ROW_PACKED, RT_ROW_FORM), true);
        put_word(sink, present | rt_pack(shift, RT_ROW_SHIFT) | rt_pack(per_word, RT_ROW_PER_WORD),
                 false);
    }
    put_offsets(sink, present, rt_pack((uint64_t)offset, 0, rt_packed_bits(per_word)), per_word);
}

/* Lanes outside `group` have the value 0. */
DEVICE void put_row(struct sink *sink, uint32_t group, uint64_t value) {
    uint32_t lanes = sink->lanes;
    uint32_t present = ballot(lanes, value != 0);
    unsigned first = first_lane(present ? present : group);
    uint64_t base = from_lane(lanes, value, first);
    int64_t offset = value ? (int64_t)(value - base) : 0;
    uint32_t moved = ballot(lanes, offset != 0);
    base = rt_pack(base, RT_ROW_BASE);
    if (!present || (present == group && !moved)) {
        put_word(sink, base, true);
        return;
    }
    bool is_near = !ballot(lanes, offset != (int32_t)offset);
    if (is_near && may_be_short(sink, base, present) &&
        put_short_strides(sink, base, (int32_t)offset))
        return;
    unsigned second = moved ? first_lane(moved) : first;
    int32_t stride = (int32_t)word_from_lane(lanes, (uint32_t)offset, second);
    if (second - first > 1)
        stride /= (int32_t)(second - first);
    int32_t expected = value ? (int32_t)((uint32_t)stride * (this_lane() - first)) : 0;
    if (!is_near || !rt_fits_signed(stride, 0, 26) || ballot(lanes, (int32_t)offset != expected)) {
        put_packed_row(sink, base, present, offset, is_near);
        return;
    }
    put_word(sink, base | rt_pack(RT_ROW_STRIDED, RT_ROW_FORM), true);
    put_word(sink, present | rt_pack((uint64_t)stride, RT_ROW_STRIDE), false);
}

#endif
