/* Turns one warp's instructions into tokens; format/events.c is the decoder.
 *
 * An instruction's first access is written as a shape. While later ones only shift that shape,
 * they become a run, whose count grows in place for as long as the token is still in the page and
 * no synchronising event has followed. An access that repeats the last one is dropped, which folds
 * spinning and compare-and-swap retries. Nothing is ever pending outside the page.
 *
 * All active lanes read the same state and take the same branches; only the leader writes it. */
#ifndef RACETAPE_DEVICE_ENCODER_H
#define RACETAPE_DEVICE_ENCODER_H

#include "recorder/abi/state.h"
#include "recorder/device/warp.h"

enum {
    MAX_ENTRIES_USED = RT_SHAPE_ENTRIES * 3 / 4,
    SHAPE_WORDS = 3,
    EVENT_WORDS = 2,
    DIVERGED_WORDS = 48,
    SPAN_ENTRY = 0,
    MAX_TOKEN_WORDS = SHAPE_WORDS + RT_WARP_LANES / 2,
};

#define GOLDEN 0x9e3779b1U /* Spreads neighbouring numbers evenly over the high bits. */

/* Supplied by the includer. It returns when `words` may be overwritten. */
DEVICE void publish_packet(struct device_ring *ring, uint32_t lanes, const uint64_t *words,
                           uint32_t count);

DEVICE uint64_t *word_at(struct encoder *encoder, uint64_t position) {
    ASSERT_ON_CPU(position - encoder->page_start < PAGE_WORDS - RT_PACKET_HEADER_WORDS);
    return &encoder->page[RT_PACKET_HEADER_WORDS + (uint32_t)(position - encoder->page_start)];
}

DEVICE void forget_entries(struct encoder *encoder) {
    encoder->forgotten_at = encoder->end;
    encoder->entries_used = 0;
}

/* Called by one lane. */
DEVICE void encoder_start(struct encoder *encoder, uint64_t launch_bits, uint64_t block,
                          uint32_t warp) {
    encoder->end++; /* Zeroed entries must lie in the past. */
    encoder->page_start = encoder->ordered_at = encoder->end;
    forget_entries(encoder);
    encoder->header[0] = launch_bits;
    encoder->header[1] = rt_pack(block, RT_PACKET_BLOCK) | rt_pack(warp, RT_PACKET_WARP);
}

/* Must be asked after every token, so that the page always has room for one more. A few lanes
 * would send a page across the bus word by word, so a whole warp leaves them some room. */
DEVICE bool page_is_full(const struct encoder *encoder, uint32_t lanes) {
    uint32_t spare = MAX_TOKEN_WORDS + (lanes == UINT32_MAX ? DIVERGED_WORDS : 0);
    converge(lanes);
    return (uint32_t)(encoder->end - encoder->page_start) >
           PAGE_WORDS - RT_PACKET_HEADER_WORDS - spare;
}

DEVICE void encoder_flush(struct encoder *encoder, struct device_ring *ring, uint32_t lanes,
                          bool last) {
    converge(lanes);
    uint32_t count = RT_PACKET_HEADER_WORDS + (uint32_t)(encoder->end - encoder->page_start);
    ASSERT_ON_CPU(count <= PAGE_WORDS);
    converge(lanes);
    if (is_leader(lanes)) {
        encoder->page[0] =
            encoder->header[0] | rt_pack(count, RT_PACKET_WORDS) | rt_pack(last, RT_PACKET_LAST);
        encoder->page[1] = encoder->header[1] & INT64_MAX;
        encoder->header[1] += rt_pack(1, RT_PACKET_SEQUENCE);
        encoder->page_start = encoder->end;
    }
    converge(lanes);
    publish_packet(ring, lanes, encoder->page, count);
}

DEVICE uint64_t access_key(uint32_t site, uint32_t byte_mask, uint32_t flags) {
    return rt_pack(site, RT_TOKEN_SITE) | rt_pack(byte_mask, RT_SHAPE_BYTES) |
           rt_pack(flags, RT_SHAPE_FLAGS);
}

/* The key's entry, or the free one where it belongs. */
DEVICE uint32_t find_entry(const struct encoder *encoder, uint64_t key) {
    ASSERT_ON_CPU(encoder->entries_used < MAX_ENTRIES_USED);
    uint32_t index = (uint32_t)key * GOLDEN >> 24;
    while (encoder->entries[index].key != key &&
           encoder->entries[index].position >= encoder->forgotten_at)
        index = (index + 1) % RT_SHAPE_ENTRIES;
    return index;
}

DEVICE bool is_scattered(int32_t lane_stride) {
    return lane_stride < FIRST_PATTERN + RT_LANE_PATTERNS;
}

DEVICE uint32_t pattern_of(int32_t lane_stride) {
    return (uint32_t)lane_stride % RT_LANE_PATTERNS;
}

DEVICE bool lost_pattern(const struct encoder *encoder, const struct shape_entry *entry) {
    return is_scattered(entry->lane_stride) &&
           encoder->patterns[pattern_of(entry->lane_stride)].position > entry->position;
}

DEVICE uint64_t lane_offset(const struct encoder *encoder, const struct shape_entry *entry,
                            unsigned lane) {
    if (is_scattered(entry->lane_stride))
        return (uint64_t)(int64_t)encoder->offsets[pattern_of(entry->lane_stride)][lane];
    return (uint64_t)((int64_t)entry->lane_stride * (int32_t)(lane - first_lane(entry->lanes)));
}

/* Without its count. */
DEVICE uint64_t run_token(uint32_t index, int64_t stride) {
    return rt_pack(RT_TOKEN_RUN, RT_TOKEN_TYPE) | rt_pack(index, RT_TOKEN_ENTRY) |
           rt_pack((uint64_t)stride, RT_RUN_STRIDE);
}

DEVICE void extend_run(struct encoder *encoder, uint32_t index, int64_t stride) {
    struct shape_entry *entry = &encoder->entries[index];
    uint64_t run = run_token(index, stride);
    uint64_t one = rt_pack(1, RT_RUN_COUNT);
    entry->address += (uint64_t)stride;
    if (entry->position >= encoder->ordered_at && entry->position >= encoder->page_start) {
        uint64_t *token = word_at(encoder, entry->position);
        /* True only for this same run, and then only while its count has room. */
        if (*token - run < rt_pack(UINT64_MAX, RT_RUN_COUNT) && (uint32_t)(*token - run) == 0) {
            *token += one;
            return;
        }
    }
    entry->position = encoder->end++;
    *word_at(encoder, entry->position) = run | one;
}

/* Records the access against its entry, if it has that entry's shape. */
DEVICE bool fold_access(struct encoder *encoder, uint32_t index, uint32_t lanes,
                        per_lane addresses) {
    const struct shape_entry *entry = &encoder->entries[index];
    if (entry->position < encoder->forgotten_at || (lanes & ~entry->lanes) ||
        lost_pattern(encoder, entry))
        return false;
    unsigned first = first_lane(lanes);
    uint64_t base = value_of_lane(lanes, addresses, first) - lane_offset(encoder, entry, first);
    uint32_t mismatches = 0;
    FIND_LANES(mismatches, lane, lanes,
               LANE_VALUE(addresses, lane) != base + lane_offset(encoder, entry, lane));
    if (mismatches)
        return false;
    int64_t stride = (int64_t)(base - entry->address);
    if (stride == 0 && entry->position >= encoder->ordered_at)
        return true;
    if (lanes != entry->lanes || !rt_fits_signed(stride, RT_RUN_STRIDE))
        return false;
    converge(lanes);
    if (is_leader(lanes))
        extend_run(encoder, index, stride);
    return true;
}

/* The stride from lane to lane, or FIRST_PATTERN where there is none. */
DEVICE int32_t fit_lane_stride(uint32_t lanes, per_lane addresses, uint64_t base) {
    uint32_t others = lanes & (lanes - 1);
    if (!others)
        return 0;
    unsigned first = first_lane(lanes);
    int32_t gap = (int32_t)(first_lane(others) - first);
    int32_t stride = (int32_t)(value_of_lane(lanes, addresses, first_lane(others)) - base);
    if (gap > 1)
        stride /= gap;
    uint32_t mismatches = 0;
    FIND_LANES(mismatches, lane, lanes,
               (int32_t)(LANE_VALUE(addresses, lane) - base) !=
                   (int64_t)stride * (int32_t)(lane - first));
    return mismatches ? FIRST_PATTERN : stride;
}

DEVICE uint32_t hash_offsets(uint32_t lanes, per_lane addresses, uint64_t base) {
    uint32_t hash = 0;
    FIND_LANES(hash, lane, lanes, (uint32_t)(LANE_VALUE(addresses, lane) - base) * GOLDEN >> 31);
    return hash;
}

DEVICE bool pattern_may_match(const struct encoder *encoder, uint32_t index, uint32_t lanes,
                              uint32_t hash) {
    const struct pattern_entry *pattern = &encoder->patterns[index % RT_LANE_PATTERNS];
    return pattern->hash == hash && pattern->lanes == lanes &&
           pattern->position >= encoder->forgotten_at;
}

/* A pattern with these offsets, or RT_LANE_PATTERNS. Unrolled code has many sites and few. */
DEVICE uint32_t find_pattern(const struct encoder *encoder, uint32_t lanes, per_lane addresses,
                             uint64_t base, uint32_t hash) {
    for (uint32_t start = 0; start < RT_LANE_PATTERNS; start += lane_count(lanes)) {
        uint32_t found = 0;
        FIND_LANES(found, lane, lanes,
                   pattern_may_match(encoder, start + rank_of_lane(lanes, lane), lanes, hash));
        if (!found)
            continue;
        uint32_t index = (start + rank_of_lane(lanes, first_lane(found))) % RT_LANE_PATTERNS;
        uint32_t mismatches = 0;
        FIND_LANES(mismatches, lane, lanes,
                   (int32_t)(LANE_VALUE(addresses, lane) - base) != encoder->offsets[index][lane]);
        return mismatches ? (uint32_t)RT_LANE_PATTERNS : index;
    }
    return RT_LANE_PATTERNS;
}

/* Writes the offsets behind the token that is about to be written. */
DEVICE uint32_t define_pattern(struct encoder *encoder, uint32_t lanes, per_lane addresses,
                               uint64_t base, uint32_t hash) {
    typedef uint32_t __attribute__((may_alias)) half_word;
    half_word *halves = (half_word *)(word_at(encoder, encoder->end) + SHAPE_WORDS);
    uint32_t index = encoder->next_pattern % RT_LANE_PATTERNS;
    converge(lanes);
    FOR_EACH_LANE (lane, lanes) {
        uint64_t offset = LANE_VALUE(addresses, lane) - base;
        encoder->offsets[index][lane] = (int32_t)offset;
        halves[rank_of_lane(lanes, lane)] = (uint32_t)rt_pack(offset, RT_SHAPE_OFFSET);
    }
    if (is_leader(lanes)) {
        if (lane_count(lanes) % 2)
            halves[lane_count(lanes)] = 0;
        encoder->patterns[index].position = encoder->end;
        encoder->patterns[index].lanes = lanes;
        encoder->patterns[index].hash = hash;
        encoder->next_pattern = index + 1;
    }
    return index;
}

DEVICE void write_shape(struct encoder *encoder, uint32_t index, uint64_t key, uint32_t lanes,
                        per_lane addresses) {
    uint64_t base = value_of_lane(lanes, addresses, first_lane(lanes));
    int32_t lane_stride = fit_lane_stride(lanes, addresses, base);
    enum rt_token type = RT_TOKEN_STRIDED;
    if (is_scattered(lane_stride)) {
        uint32_t hash = hash_offsets(lanes, addresses, base);
        uint32_t pattern = find_pattern(encoder, lanes, addresses, base, hash);
        type = pattern == RT_LANE_PATTERNS ? RT_TOKEN_SCATTERED : RT_TOKEN_PATTERNED;
        if (type == RT_TOKEN_SCATTERED)
            pattern = define_pattern(encoder, lanes, addresses, base, hash);
        lane_stride = FIRST_PATTERN + (int32_t)pattern;
    }
    converge(lanes);
    if (!is_leader(lanes))
        return;
    struct shape_entry *entry = &encoder->entries[index];
    bool fresh = entry->position < encoder->forgotten_at;
    uint64_t position = encoder->end;
    uint64_t *words = word_at(encoder, position);
    words[0] = rt_pack(type, RT_TOKEN_TYPE) | rt_pack(index, RT_TOKEN_ENTRY) | key;
    words[1] = lanes | rt_pack((uint64_t)lane_stride, RT_SHAPE_LANE_STRIDE);
    words[2] = base;
    entry->key = key;
    entry->position = position;
    entry->address = base;
    entry->lanes = lanes;
    entry->lane_stride = lane_stride;
    encoder->end =
        position + SHAPE_WORDS + (type == RT_TOKEN_SCATTERED ? (lane_count(lanes) + 1) / 2 : 0);
    if (fresh && ++encoder->entries_used == MAX_ENTRIES_USED)
        forget_entries(encoder);
}

/* The lanes that one token can hold together with the first. The caller encodes the rest apart. */
DEVICE uint32_t lanes_in_reach(uint32_t lanes, per_lane addresses) {
    uint64_t base = value_of_lane(lanes, addresses, first_lane(lanes));
    uint32_t near = 0;
    FIND_LANES(near, lane, lanes,
               rt_fits_signed((int64_t)(LANE_VALUE(addresses, lane) - base), RT_SHAPE_OFFSET));
    return near;
}

/* `lanes` are in reach of each other, and their addresses fit RT_SHAPE_ADDRESS. */
DEVICE void encode_access(struct encoder *encoder, uint32_t lanes, uint64_t key,
                          per_lane addresses) {
    uint32_t index = find_entry(encoder, key);
    if (!fold_access(encoder, index, lanes, addresses))
        write_shape(encoder, index, key, lanes, addresses);
}

/* Called by one lane: `count` accesses, each `size` bytes after the last. Looking for a shape to
 * fold them into would take longer than it saves, so they take an entry from whoever has it. */
DEVICE void encode_span(struct encoder *encoder, uint32_t lane_bit, uint64_t key, uint64_t address,
                        uint32_t size, uint32_t count) {
    uint64_t *words = word_at(encoder, encoder->end);
    words[0] = rt_pack(RT_TOKEN_STRIDED, RT_TOKEN_TYPE) | rt_pack(SPAN_ENTRY, RT_TOKEN_ENTRY) | key;
    words[1] = lane_bit;
    words[2] = address;
    words[SHAPE_WORDS] = run_token(SPAN_ENTRY, size) | rt_pack(count - 1, RT_RUN_COUNT);
    encoder->entries[SPAN_ENTRY].key = 0;
    encoder->end += count ? SHAPE_WORDS + (uint32_t)(count > 1) : 0;
}

/* Called by one lane, after write_shape: that access repeats `count` more times. */
DEVICE void encode_repeats(struct encoder *encoder, uint32_t index, uint32_t stride,
                           uint32_t count) {
    struct shape_entry *entry = &encoder->entries[index];
    entry->address += (uint64_t)stride * count;
    *word_at(encoder, encoder->end++) = run_token(index, stride) | rt_pack(count, RT_RUN_COUNT);
}

DEVICE uint32_t operand_count(enum rt_event_kind kind) {
    if (kind == RT_EVENT_MALLOC || kind == RT_EVENT_MBARRIER)
        return 2;
    return kind == RT_EVENT_FREE || kind == RT_EVENT_SYNCWARP || kind == RT_EVENT_WRONG_MASK ||
           rt_has_ticket(kind);
}

/* Called by one lane. The operands fit 63 bits. */
DEVICE void encode_event(struct encoder *encoder, uint32_t lanes, enum rt_event_kind kind,
                         uint32_t site, uint32_t argument, uint64_t operand, uint64_t second) {
    uint32_t operands = operand_count(kind);
    uint64_t *words = word_at(encoder, encoder->end);
    words[0] = rt_pack(RT_TOKEN_EVENT, RT_TOKEN_TYPE) | rt_pack(kind, RT_EVENT_KIND) |
               rt_pack(operands, RT_EVENT_OPERANDS) | site;
    words[1] = lanes | rt_pack(argument, RT_EVENT_ARGUMENT);
    if (operands > 0)
        words[2] = operand;
    if (operands > 1)
        words[3] = second;
    encoder->end += EVENT_WORDS + operands;
    encoder->ordered_at = encoder->end;
}

#endif
