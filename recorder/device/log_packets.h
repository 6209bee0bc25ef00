/* Turns the logs of some lanes of a warp into packets in the pool.
 *
 * It needs to know nothing of the kernel. Lanes that opened an entry together are joined again, and
 * each cell becomes a row. The pool is asked for room once a packet's length is known. A whole warp
 * keeps the packet in local memory until then. Fewer lanes have too little, and make it twice. */
#ifndef RACETAPE_DEVICE_LOG_PACKETS_H
#define RACETAPE_DEVICE_LOG_PACKETS_H

#include "recorder/device/rows.h"

/* An entry is ready when it is the next one of all that opened it. If some have already sent it,
 * none may be, and any will do. */
DEVICE uint32_t next_entry_lanes(uint32_t lanes, uint64_t header) {
    uint32_t peers = lanes_with_same(lanes, header);
    uint32_t ready = ballot(lanes, (header != 0) & !((uint32_t)header & lanes & ~peers));
    ready = ready ? ready : ballot(lanes, header != 0);
    return ready ? word_from_lane(lanes, peers, first_lane(ready)) : 0;
}

/* Returns how far this lane's log has been put. */
DEVICE uint32_t put_entries(struct sink *sink, uint32_t at, uint32_t end) {
    uint32_t lanes = sink->lanes;
    for (;;) {
        uint64_t header = at < end ? read_cell(at) : 0;
        uint32_t group = next_entry_lanes(lanes, header);
        if (!group)
            break;
        header = (uint64_t)word_from_lane(lanes, (uint32_t)(header >> 32), first_lane(group)) << 32;
        uint32_t cells = (uint32_t)rt_unpack(header, RT_ENTRY_LENGTH);
        if (sink->words + sink->filled + cells * (RT_WARP_LANES + 1) > LONGEST_PACKET)
            break;
        uint32_t advance = group >> this_lane() & 1 ? CELL_BYTES : 0;
        put_word(sink, header | group, false);
        at += advance;
        ROLLED
        for (uint32_t left = cells; left > 1; left--) {
            /* The others read along, since a branch could part the lanes for good. */
            uint64_t value = read_cell(at - CELL_BYTES + advance);
            put_row(sink, group, advance ? value : 0);
            at += advance;
        }
    }
    return at;
}

/* As in ring.cuh. Returns the position of the words, once the pool has room for them. */
DEVICE uint64_t reserve_together(struct device_ring *ring, uint32_t lanes, uint32_t count) {
    ASSERT_ON_CPU(count <= LONGEST_PACKET && count % RING_ALIGN_WORDS == 0);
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

/* Beside enum rt_packet_kind. */
enum {
    TENTATIVE_LOG = 4 | RT_PACKET_LOG,
};

DEVICE uint64_t first_header_word(unsigned kind, uint32_t words, bool last) {
    return inline_launch_tag(this_thread().launch) | rt_pack(kind, RING_PACKET_KIND) |
           rt_pack(kind == TENTATIVE_LOG, RING_PACKET_IS_TENTATIVE) |
           rt_pack(words, RT_PACKET_WORDS) | rt_pack(last, RT_PACKET_LAST);
}

DEVICE uint64_t header_word(uint32_t index, uint64_t first, uint32_t lanes) {
    struct thread_place place = this_thread();
    return index == 0   ? first
           : index == 1 ? rt_pack(block_number(&place), RT_PACKET_BLOCK) |
                              rt_pack(place.thread / RT_WARP_LANES, RT_PACKET_WARP)
                        : lanes | rt_pack(dynamic_shared_size(), RT_LOG_DYNAMIC_SHARED);
}

DEVICE uint64_t joint_form(uint32_t lanes, uint64_t own) {
    uint64_t joint = 0;
    ROLLED
    for (uint32_t rest = lanes; rest; rest &= rest - 1)
        joint = mix(joint, from_lane(lanes, own, first_lane(rest)));
    return joint | 1;
}

/* Sends the logs, from `at` to `end` in each lane. `last`: the lanes exit.
 * Without a ring it only returns a hash of their form, or 0 if they take several packets. */
OUT_OF_LINE uint64_t send_for_some_lanes(struct device_ring *ring, uint32_t lanes, uint32_t at,
                                         uint32_t end, bool last, unsigned kind) {
    struct sink sink = {SINK_COUNTS, lanes, rank_of_lane(lanes, this_lane()), 0, 0, 0, 0, ring, 0};
    for (uint64_t first = 0;; sink.words = sink.filled = 0) {
        ROLLED
        for (uint32_t i = 0; i < RT_LOG_HEADER_WORDS; i++)
            put_word(&sink, sink.mode == SINK_COUNTS ? 0 : header_word(i, first, lanes), false);
        uint32_t reached = put_entries(&sink, at, end);
        uint32_t words = sink.words + sink.filled;
        bool is_done = !ballot(lanes, reached < end);
        if (!ring)
            return is_done ? joint_form(lanes, sink.held) : 0;
        if (sink.mode == SINK_COUNTS) {
            first = first_header_word(kind, words, last && is_done);
            sink.position = reserve_together(ring, lanes, ring_footprint(words));
            sink.mode = SINK_WRITES;
            continue;
        }
        end_line(&sink);
        ROLLED
        for (uint32_t i = words; i < ring_footprint(words); i += lane_count(lanes))
            write_to_ring(i + sink.rank < ring_footprint(words), ring,
                          sink.position + i + sink.rank, 0);
        if (is_done)
            return 0;
        at = reached;
        sink.mode = SINK_COUNTS;
    }
}

DEVICE void send_staged(struct device_ring *ring, uint32_t stage, uint32_t words, uint64_t first) {
    uint32_t footprint = ring_footprint(words);
    uint64_t position = reserve_together(ring, UINT32_MAX, footprint);
    uint64_t header = header_word(this_lane(), first, UINT32_MAX);
    ROLLED
    for (uint32_t line = 0; line * RT_WARP_LANES < footprint; line++) {
        uint32_t i = line * RT_WARP_LANES + this_lane();
        uint64_t word = read_cell(stage + line * CELL_BYTES);
        write_to_ring(i < footprint, ring, position + i,
                      i < RT_LOG_HEADER_WORDS ? header
                      : i < words             ? word
                                              : 0);
    }
}

/* A shuffle takes one instruction with a constant mask, and six with another. */
OUT_OF_LINE void send_for_whole_warp(struct device_ring *ring, uint32_t at, uint32_t end,
                                     bool last) {
    DECLARE_STAGE(stage);
    for (bool is_done = false; !is_done;) {
        struct sink sink = {SINK_STAGES, UINT32_MAX, this_lane(), 0, RT_LOG_HEADER_WORDS,
                            0,           stage,      NULL,        0};
        at = put_entries(&sink, at, end);
        end_line(&sink);
        is_done = !ballot(UINT32_MAX, at < end);
        send_staged(ring, stage, sink.words,
                    first_header_word(RT_PACKET_LOG, sink.words, last && is_done));
    }
}

DEVICE void send_logs(struct device_ring *ring, uint32_t lanes, uint32_t at, uint32_t end,
                      bool last, enum rt_packet_kind kind) {
    if (lanes == UINT32_MAX && kind == RT_PACKET_LOG)
        send_for_whole_warp(ring, at, end, last);
    else
        send_for_some_lanes(ring, lanes, at, end, last, kind);
}

#endif
