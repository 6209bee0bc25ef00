// Looks at the values of an access before it is made, and may delay it. Both engines call this.
#ifndef RACETAPE_DEVICE_PROBES_CUH
#define RACETAPE_DEVICE_PROBES_CUH

#include "recorder/device/ring.cuh"

enum {
    DELAY_STEP_NS = 1000,
};

// Lanes at one site.
struct prober {
    struct device_state *state;
    uint64_t launch; // Its tag in the ring.
    uint32_t lanes, site;
    uint32_t value_bytes;
};

struct probed_access {
    uint64_t address; // As in an item.
    uint32_t size;
    const void *value; // What it stores or will load. NULL if that is not known.
};

DEVICE uint64_t probe_header_word(struct prober prober, enum probe kind, uint32_t words,
                                  uint32_t index) {
    return index == 0
               ? prober.launch | rt_pack(1, RING_PACKET_IS_PROBE) | rt_pack(words, RT_PACKET_WORDS)
           : index == 1
               ? rt_pack(own_block(), RT_PACKET_BLOCK) | rt_pack(own_warp(), RT_PACKET_WARP)
           : index == 2 ? rt_pack(prober.site, PROBE_SITE) | rt_pack(kind, PROBE_KIND) |
                              rt_pack(prober.value_bytes, PROBE_VALUE_BYTES)
           : index == 3 ? prober.lanes
                        : 0;
}

// A lane whose first word is 0 has no item.
DEVICE void send_items(struct prober prober, enum probe kind, uint64_t first, uint64_t second) {
    struct device_ring *ring = &prober.state->ring;
    uint32_t senders = __ballot_sync(prober.lanes, first != 0);
    if (!senders && kind != PROBE_BARRIER)
        return;
    uint32_t words = PROBE_HEADER_WORDS + 2 * lane_count(senders);
    uint64_t start = is_leader(prober.lanes) ? reserve_words(ring, ring_footprint(words)) : 0;
    start = value_of_lane(prober.lanes, start, first_lane(prober.lanes));
    ROLLED
    for (uint32_t i = rank_of_lane(prober.lanes, own_lane()); i < ring_footprint(words);
         i += lane_count(prober.lanes))
        if (i < PROBE_HEADER_WORDS || i >= words)
            write_ring_word(ring, start + i, probe_header_word(prober, kind, words, i));
    if (first) {
        start += PROBE_HEADER_WORDS + 2 * rank_of_lane(senders, own_lane());
        write_ring_word(ring, start, first);
        write_ring_word(ring, start + 1, second);
    }
    converge(prober.lanes);
}

// Up to 4 bytes.
DEVICE uint32_t word_of_value(struct probed_access access, uint32_t offset) {
    const volatile char *at = (const volatile char *)access.value + offset;
    return access.size == 1   ? *(const volatile uint8_t *)at
           : access.size == 2 ? *(const volatile uint16_t *)at
                              : *(const volatile uint32_t *)at;
}

DEVICE uint64_t wide_word_of_value(struct probed_access access, uint32_t offset) {
    uint64_t high = access.size < 8 ? 0 : word_of_value(access, offset + 4);
    return high << 32 | word_of_value(access, offset);
}

// Only the host knows the allocations. So it gets a sum for each granule, and each value that may
// point into one.
DEVICE void send_digest(struct prober prober, struct probed_access access) {
    bool takes_part = access.address && !rt_unpack(access.address, RT_CELL_SHARED);
    uint64_t own = 0;
    ROLLED
    for (uint32_t offset = 0; offset < access.size; offset += 8) {
        uint64_t address = access.address + offset;
        uint64_t value = takes_part ? wide_word_of_value(access, offset) : 0;
        bool is_wide = may_be_address(value);
        send_items(prober, PROBE_DIGEST, is_wide ? address | rt_pack(1, ITEM_IS_WIDE_VALUE) : 0,
                   value);
        if (!is_wide)
            own += hash_of_store(address, min(access.size, 4U), (uint32_t)value) +
                   (access.size < 8 ? 0 : hash_of_store(address + 4, 4, (uint32_t)(value >> 32)));
    }
    uint64_t granule = takes_part ? access.address / GRANULE_BYTES * GRANULE_BYTES : 0;
    uint32_t peers = __match_any_sync(prober.lanes, granule);
    uint64_t sum = 0;
    ROLLED
    for (uint32_t rest = prober.lanes; rest; rest &= rest - 1) {
        uint64_t part = value_of_lane(prober.lanes, own, first_lane(rest));
        sum += peers >> first_lane(rest) & 1 ? part : 0;
    }
    send_items(prober, PROBE_DIGEST, is_leader(peers) ? granule : 0, sum);
}

DEVICE void send_values(struct prober prober, struct probed_access access) {
    uint32_t skip = (uint32_t)access.address % 4;
    uint32_t bytes = ((1U << min(access.size, 4U)) - 1) << skip;
    uint32_t neighbours = __match_any_sync(prober.lanes, access.address);
    ROLLED
    for (uint32_t offset = 0; offset < access.size; offset += 4) {
        uint32_t value = access.address ? word_of_value(access, offset) << 8 * skip : 0;
        uint32_t peers = neighbours & __match_any_sync(prober.lanes, value);
        send_items(prober, PROBE_COMPARE,
                   access.address && is_leader(peers) ? access.address - skip + offset : 0,
                   rt_pack(value, ITEM_VALUE) | rt_pack(bytes, ITEM_BYTES) |
                       rt_pack(own_lane(), ITEM_LANE) |
                       rt_pack(lane_count(peers) > 1, ITEM_HAS_PEERS));
    }
}

DEVICE bool is_side(struct prober prober, uint32_t side) {
    const struct probe_state *probes = &prober.state->probes;
    if (probes->threads[side] != own_warp() * RT_WARP_LANES + own_lane() ||
        probes->blocks[side] != own_block())
        return false;
    const volatile struct side_sites *sites = &probes->sides[side];
    bool is_listed = false;
    ROLLED
    for (uint32_t i = sites->grid == own_grid() + 1 ? sites->count : 0; i && !is_listed; i--)
        is_listed = sites->keys[i - 1] == prober.site;
    return is_listed;
}

// The Nth delay lasts 1/N of the first, so that even a long loop ends soon.
DEVICE void delay(struct probe_state *probes) {
    uint32_t number = atomicAdd(&probes->delays_so_far, 1) + 1;
    uint64_t end = nanoseconds_now() + (uint64_t)__fdividef((float)probes->nanoseconds, number);
    while (nanoseconds_now() < end)
        __nanosleep(DELAY_STEP_NS);
}

// A hash, if it has more than 8 bytes.
DEVICE uint64_t whole_value(struct probed_access access) {
    uint64_t low = wide_word_of_value(access, 0);
    return access.size > 8 ? low * UINT64_C(0x9e3779b97f4a7c15) + wide_word_of_value(access, 8)
                           : low;
}

// It waits only at the race's own byte, and the lanes that run with it wait too.
DEVICE void pass_side(struct prober prober, struct probed_access access) {
    struct probe_state *probes = &prober.state->probes;
    uint32_t offset = (probes->address - (uint32_t)access.address) % GRANULE_BYTES;
    bool has_byte = offset < access.size;
    uint32_t side = !access.address ? 2 : is_side(prober, 0) ? 0 : is_side(prober, 1) ? 1 : 2;
    bool waits = has_byte && side == probes->delayed_side;
    if (waits)
        delay(probes);
    if (__any_sync(prober.lanes, waits))
        __threadfence(); // Or a load may find in the cache what was there before the delay.
    uint64_t value = side < 2 && prober.value_bytes ? whole_value(access) : 0;
    send_items(prober, PROBE_DELAY,
               side < 2 ? (access.address + (has_byte ? offset : 0)) | rt_pack(side, ITEM_SIDE) |
                              rt_pack(value >> 63, ITEM_TOP_BIT) | rt_pack(has_byte, ITEM_HAS_BYTE)
                        : 0,
               value);
}

// A lane whose address is 0 takes no part.
DEVICE void probe_access(struct prober prober, uint32_t tasks, struct probed_access access) {
    prober.value_bytes = access.value && !(tasks & PROBE_OF_ATOMIC) ? access.size : 0;
    if (tasks & PROBE_DELAY)
        pass_side(prober, access);
    if (tasks & PROBE_DIGEST)
        send_digest(prober, access);
    if (tasks & PROBE_COMPARE)
        send_values(prober, access);
}

#endif
