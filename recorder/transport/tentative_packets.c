#include "recorder/transport/tentative_packets.h"

#include "recorder/abi/state.h"
#include "recorder/output/output.h"

#include <string.h>

static size_t length_of(const uint64_t *packet) {
    return rt_unpack(packet[0], RT_PACKET_WORDS);
}

static uint64_t tag_of(const uint64_t *packet) {
    return packet[0] & inline_launch_tag(UINT64_MAX);
}

static bool is_note(const uint64_t *packet) {
    return rt_unpack(packet[0], RING_PACKET_IS_NOTE) && length_of(packet) == NOTE_WORDS;
}

void tentative_packets_take(struct tentative_packets *tentative, const uint64_t *packet) {
    size_t length = length_of(packet);
    if (is_note(packet) && !rt_unpack(packet[2], NOTE_ACCESS)) {
        RELEASE(tentative->words);
    } else if (TRY_RESERVE(tentative->words, tentative->words.count + length)) {
        memcpy(tentative->words.items + tentative->words.count, packet, length * sizeof *packet);
        tentative->words.count += length;
    }
}

static struct rt_fault fault_of_note(const uint64_t *note, uint32_t launch) {
    uint64_t access = rt_unpack(note[2], NOTE_ACCESS);
    struct rt_fault fault = {
        .launch = launch,
        .block = rt_unpack(note[1], RT_PACKET_BLOCK),
        .thread =
            rt_unpack(note[1], RT_PACKET_WARP) * RT_WARP_LANES + rt_unpack(note[2], NOTE_LANE),
        .site = rt_unpack(note[2], NOTE_SITE),
        .space = rt_unpack(access, ACCESS_SPACE),
        .address = note[3] | rt_unpack(note[2], NOTE_TOP_BIT) << 63,
        .size = rt_unpack(access, ACCESS_BYTES),
    };
    fault.is_misaligned = (fault.address & (fault.size - 1)) != 0;
    if (fault.space == RT_SPACE_SHARED)
        fault.address = rt_unpack(fault.address, RT_SHARED_OFFSET);
    return fault;
}

static int compare_faults(const void *left, const void *right) {
    const struct rt_fault *a = left;
    const struct rt_fault *b = right;
    int order = COMPARE(a->launch, b->launch);
    order = order ? order : COMPARE(a->block, b->block);
    return order ? order : COMPARE(a->thread, b->thread);
}

/* Several warps may have sent a copy of one page. The last is the fullest. */
static uint64_t key_of_page(const uint64_t *packet) {
    return rt_fold_fingerprint(rt_fold_fingerprint(0, tag_of(packet)), packet[1]);
}

static void write_events(uint64_t *packet, struct launch_in_flight *launch) {
    uint64_t kind = rt_unpack(packet[0], RING_PACKET_KIND);
    packet[0] = rt_pack(launch->id, RT_PACKET_LAUNCH) | rt_pack(kind, RT_PACKET_KIND) |
                rt_pack(length_of(packet), RT_PACKET_WORDS);
    if (kind != RT_PACKET_TOKENS)
        packet[1] |= rt_pack(launch->packets++, RT_PACKET_SEQUENCE);
    output_packets(packet, length_of(packet));
}

void write_tentative_packets(struct tentative_packets *tentative, struct in_flight *in_flight) {
    uint64_t *words = tentative->words.items;
    struct map last_copies = {0};
    VECTOR(struct rt_fault) faults = {0};
    for (size_t at = 0; at < tentative->words.count; at += length_of(words + at))
        if (!is_note(words + at) &&
            !map_try_put_item(&last_copies, key_of_page(words + at), words + at))
            report_out_of_memory();
    for (size_t at = 0; at < tentative->words.count; at += length_of(words + at)) {
        uint64_t *packet = words + at;
        struct launch_in_flight *launch = in_flight_find(in_flight, tag_of(packet));
        if (!launch || launch->cancelled || launch->id == OMITTED_LAUNCH)
            continue;
        if (!is_note(packet) && (rt_unpack(packet[0], RING_PACKET_IS_INLINE) ||
                                 map_get_item(&last_copies, key_of_page(packet)) == packet))
            write_events(packet, launch);
        else if (is_note(packet) && !TRY_PUSH(faults, fault_of_note(packet, launch->id)))
            report_out_of_memory();
    }
    SORT(faults, compare_faults);
    FOR_EACH (fault, faults)
        if (fault == faults.items || fault->launch != fault[-1].launch)
            output_record(&(struct rt_record){RT_RECORD_FAULT, .fault = *fault});
    RELEASE(faults);
    map_release(&last_copies);
    RELEASE(tentative->words);
}
