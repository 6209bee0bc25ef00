/* Turns the logs of some lanes of a warp into packets in the pool; format/logs.c reads their rows.
 *
 * It needs to know nothing of the kernel. Lanes that opened an entry together are joined again, and
 * each cell becomes a row. A packet is made twice, first only to learn its length: there is no
 * memory to build it in, and the bus wants whole lines. Each lane holds one word of the next. */
#ifndef RACETAPE_DEVICE_LOG_PACKETS_H
#define RACETAPE_DEVICE_LOG_PACKETS_H

#include "recorder/device/lanes.h"

enum {
    CELL_BYTES = 8,
    /* A packet that has this many words takes no further entry. */
    FULL_LOG_PACKET = LONGEST_PACKET - RT_ENTRY_CELLS * (RT_WARP_LANES + 1),
};

struct sink {
    const struct device_ring *ring; /* NULL while the length is sought. */
    uint32_t lanes;
    uint32_t words, filled;
    uint64_t position;
    uint64_t held; /* Or while the length is sought, a hash of all but the rows' bases. */
};

/* A row, or other words in its guise. */
struct row {
    uint64_t first, second;
    uint64_t offset; /* This lane's. */
    uint32_t words, per_word;
};

DEVICE uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

DEVICE bool all_fit(uint32_t lanes, int64_t value, unsigned bits) {
    return !ballot(lanes, !rt_fits_signed(value, 0, bits));
}

DEVICE void pack_row(struct row *row, uint32_t lanes, uint32_t present, int64_t offset) {
    unsigned shift = !ballot(lanes, (uint32_t)offset) ? 32 : !ballot(lanes, offset & 3) ? 2 : 0;
    offset >>= shift;
    row->per_word = all_fit(lanes, offset, 15)   ? (all_fit(lanes, offset, 9) ? 7 : 4)
                    : all_fit(lanes, offset, 21) ? 3
                    : all_fit(lanes, offset, 31) ? 2
                                                 : 1;
    row->offset = rt_pack((uint64_t)offset, 0, rt_packed_bits(row->per_word));
    row->first |= rt_pack(RT_ROW_PACKED, RT_ROW_FORM);
    row->second = present | rt_pack(shift, RT_ROW_SHIFT) | rt_pack(row->per_word, RT_ROW_PER_WORD);
    row->words += (last_lane(present) - first_lane(present) + row->per_word - 1) / row->per_word;
}

/* Lanes outside `group` have the value 0. */
DEVICE struct row make_row(uint32_t lanes, uint32_t group, uint64_t value) {
    uint32_t present = ballot(lanes, value != 0);
    unsigned first = first_lane(present ? present : group);
    uint64_t base = from_lane(lanes, value, first);
    struct row row = {rt_pack(base, RT_ROW_BASE), 0, 0, 1, 0};
    int64_t offset = value ? (int64_t)(value - base) : 0;
    uint32_t moved = ballot(lanes, offset != 0);
    if (!present || (present == group && !moved))
        return row;
    row.words = 2;
    unsigned second = moved ? first_lane(moved) : first + 1;
    int32_t stride = moved ? (int32_t)from_lane(lanes, (uint32_t)offset, second) : 0;
    if (second > first + 1)
        stride /= (int32_t)(second - first);
    if (ballot(lanes,
               (value != 0) & (offset != (int64_t)stride * (int32_t)(this_lane() - first))) ||
        !rt_fits_signed(stride, RT_ROW_STRIDE)) {
        pack_row(&row, lanes, present, offset);
        return row;
    }
    row.first |= rt_pack(RT_ROW_STRIDED, RT_ROW_FORM);
    row.second = present | rt_pack((uint64_t)stride, RT_ROW_STRIDE);
    return row;
}

/* All lanes take part, each for an `index` of its own. */
DEVICE uint64_t word_of_row(const struct row *row, uint32_t lanes, uint32_t index) {
    uint64_t word = 0;
    uint32_t present = (uint32_t)row->second;
    unsigned bits = rt_packed_bits(row->per_word);
    ROLLED
    for (unsigned field = 0; field < row->per_word; field++) {
        unsigned lane = first_lane(present) + 1 + (index - 2) * row->per_word + field;
        uint64_t offset = from_lane(lanes, row->offset, lane % RT_WARP_LANES);
        word |= (lane < RT_WARP_LANES ? present >> lane & 1 : 0) * offset << field * bits;
    }
    return index == 0 ? row->first : index == 1 ? row->second : word;
}

DEVICE void send_line(struct sink *sink) {
    uint32_t rank = rank_of_lane(sink->lanes, this_lane());
    uint64_t at = sink->position + rank;
    write_if(rank < sink->filled, &sink->ring->words[at & (sink->ring->capacity - 1)],
             sink->held | ring_lap_bit(at, sink->ring->capacity));
    sink->position += sink->filled;
    sink->filled = 0;
}

DEVICE void put_row(struct sink *sink, const struct row *row) {
    sink->words += row->words;
    if (!sink->ring) {
        sink->held = mix(sink->held + rt_unpack(row->first, RT_ROW_FORM), row->second);
        sink->held += row->offset;
        return;
    }
    uint32_t rank = rank_of_lane(sink->lanes, this_lane());
    ROLLED
    for (uint32_t done = 0; done < row->words;) {
        uint32_t room = lane_count(sink->lanes) - sink->filled;
        uint32_t count = row->words - done < room ? row->words - done : room;
        uint64_t word = word_of_row(row, sink->lanes, done + rank - sink->filled);
        if (rank >= sink->filled)
            sink->held = word;
        done += count;
        sink->filled += count;
        if (count == room)
            send_line(sink);
    }
}

/* An entry is ready when it is the next one of all that opened it. If some have already sent it,
 * none may be, and any will do. */
DEVICE uint32_t next_entry_lanes(uint32_t lanes, uint64_t header) {
    uint32_t peers = lanes_with_same(lanes, header);
    uint32_t ready = ballot(lanes, (header != 0) & !((uint32_t)header & lanes & ~peers));
    ready = ready ? ready : ballot(lanes, header != 0);
    return ready ? (uint32_t)from_lane(lanes, peers, first_lane(ready)) : 0;
}

/* Returns how far this lane's log has been put. */
DEVICE uint32_t put_entries(struct sink *sink, uint32_t at, uint32_t end) {
    uint32_t lanes = sink->lanes;
    while (sink->words < FULL_LOG_PACKET) {
        uint64_t header = read_cell_if(at < end, at);
        uint32_t group = next_entry_lanes(lanes, header);
        if (!group)
            break;
        header = from_lane(lanes, header, first_lane(group)) >> 32 << 32 | group;
        bool is_member = group >> this_lane() & 1;
        uint32_t cells = (uint32_t)rt_unpack(header, RT_ENTRY_LENGTH);
        ROLLED
        for (uint32_t cell = 0; cell < cells; cell++, at += is_member ? CELL_BYTES : 0) {
            struct row row = {header, header, 0, 1, 0};
            if (cell)
                row = make_row(lanes, group, read_cell_if(is_member, at));
            put_row(sink, &row);
        }
    }
    return at;
}

DEVICE uint64_t first_header_word(enum rt_packet_kind kind, uint32_t words, bool last) {
    return logged_flight_name(this_thread().launch) | rt_pack(kind, RING_PACKET_KIND) |
           rt_pack(words, RT_PACKET_WORDS) | rt_pack(last, RT_PACKET_LAST);
}

/* As in publish.cuh. Returns the position of the words, once the pool has room for them. */
DEVICE uint64_t reserve_together(struct device_ring *ring, uint32_t lanes, uint32_t count) {
    uint64_t start = add_together(lanes, &ring->reserved, count);
    for (uint64_t limit = read_cached(&ring->known_drained) + ring->capacity;
         ballot(lanes, start + count > limit);) {
        if (ballot(lanes, start <= limit))
            raise_if(is_first(lanes), &ring->known_drained, read_fresh(ring->drained));
        else
            pause_for(POOL_WAIT_NS);
        limit = read_fresh(&ring->known_drained) + ring->capacity;
    }
    return start;
}

/* Makes the sink write a packet of the length that it has found. */
DEVICE void begin_packet(struct sink *sink, struct device_ring *ring, uint64_t first_word,
                         uint64_t third_word) {
    struct thread_place place = this_thread();
    sink->position = reserve_together(ring, sink->lanes, ring_footprint(sink->words));
    sink->ring = ring;
    sink->words = 0;
    ROLLED
    for (uint32_t i = 0; i < RT_LOG_HEADER_WORDS; i++) {
        uint64_t second_word = rt_pack(block_number(&place), RT_PACKET_BLOCK) |
                               rt_pack(place.thread / RT_WARP_LANES, RT_PACKET_WARP);
        struct row word = {i == 0 ? first_word : i == 1 ? second_word : third_word, 0, 0, 1, 0};
        put_row(sink, &word);
    }
}

DEVICE void end_packet(struct sink *sink) {
    struct row padding = {0, 0, 0, ring_footprint(sink->words) - sink->words, 0};
    put_row(sink, &padding);
    send_line(sink);
}

DEVICE uint64_t joint_form(uint32_t lanes, uint64_t own) {
    uint64_t joint = 0;
    ROLLED
    for (uint32_t rest = lanes; rest; rest &= rest - 1)
        joint = mix(joint, from_lane(lanes, own, first_lane(rest)));
    return joint | 2;
}

/* Sends the logs, from `at` to `end` in each lane. `last`: the lanes exit.
 * Without a ring it returns a hash of their form above 1, or 1 if they take several packets. */
DEVICE uint64_t make_packets(struct device_ring *ring, uint32_t lanes, uint32_t at, uint32_t end,
                             bool last, enum rt_packet_kind kind) {
    struct sink sink = {NULL, lanes, RT_LOG_HEADER_WORDS, 0, 0, 0};
    for (;;) {
        uint32_t reached = put_entries(&sink, at, end);
        bool is_done = !ballot(lanes, reached < end);
        if (!ring)
            return is_done ? joint_form(lanes, sink.held) : 1;
        if (!sink.ring) {
            begin_packet(&sink, ring, first_header_word(kind, sink.words, last && is_done),
                         lanes | rt_pack(dynamic_shared_size(), RT_LOG_DYNAMIC_SHARED));
            continue;
        }
        end_packet(&sink);
        if (is_done)
            return 0;
        at = reached;
        sink.ring = NULL;
        sink.words = RT_LOG_HEADER_WORDS;
    }
}

OUT_OF_LINE uint64_t send_for_some_lanes(struct device_ring *ring, uint32_t lanes, uint32_t at,
                                         uint32_t end, bool last, enum rt_packet_kind kind) {
    return make_packets(ring, lanes, at, end, last, kind);
}

/* A shuffle takes one instruction with a constant mask, and six with another. */
OUT_OF_LINE uint64_t send_for_whole_warp(struct device_ring *ring, uint32_t at, uint32_t end,
                                         bool last, enum rt_packet_kind kind) {
    return make_packets(ring, UINT32_MAX, at, end, last, kind);
}

DEVICE uint64_t send_logs(struct device_ring *ring, uint32_t lanes, uint32_t at, uint32_t end,
                          bool last, enum rt_packet_kind kind) {
    return lanes == UINT32_MAX ? send_for_whole_warp(ring, at, end, last, kind)
                               : send_for_some_lanes(ring, lanes, at, end, last, kind);
}

#endif
