// Has the patches test an address before its access; see recorder/abi/faults.h.
#ifndef RACETAPE_DEVICE_ADDRESS_TESTS_CUH
#define RACETAPE_DEVICE_ADDRESS_TESTS_CUH

#include "recorder/device/accesses.cuh"
#include "recorder/device/faults.cuh"

// Called by one lane. The words may be another warp's, and change meanwhile.
OUT_OF_LINE void send_tentative(struct device_ring *ring, uint64_t first, uint64_t second,
                                const volatile uint64_t *rest, uint32_t words) {
    uint64_t start = reserve_words(ring, ring_footprint(words));
    first |= rt_pack(words, RT_PACKET_WORDS) | rt_pack(1, RING_PACKET_IS_TENTATIVE);
    ROLLED
    for (uint32_t i = 0; i < ring_footprint(words); i++)
        write_ring_word(ring, start + i,
                        i == 0      ? first
                        : i == 1    ? second
                        : i < words ? rest[i - RT_PACKET_HEADER_WORDS]
                                    : 0);
    __threadfence_system();
}

// Called by one lane.
DEVICE void save_page(const volatile struct warp_slot *slot) {
    const volatile struct encoder *encoder = &slot->encoder;
    uint64_t place = encoder->header[1];
    uint64_t words = RT_PACKET_HEADER_WORDS + encoder->end - encoder->page_start;
    if (words > RT_PACKET_HEADER_WORDS && words <= PAGE_WORDS)
        send_tentative(&slot->state->ring, encoder->header[0], place,
                       encoder->page + RT_PACKET_HEADER_WORDS, (uint32_t)words);
}

// The warps of a block have the slots of one multiprocessor, unless they were preempted.
DEVICE void save_pages_of_block(void *callback_data) {
    struct device_state *state = state_of(callback_data);
    uint32_t first = home_slot(state) / state->warps_per_sm * state->warps_per_sm;
    const volatile struct warp_slot *slots = slots_of(state) + first;
    ROLLED
    for (uint32_t i = 0; i < state->warps_per_sm; i++)
        if (!((slots[i].owner ^ owner_tag(callback_data)) & ~rt_pack(UINT64_MAX, OWNER_WARP)))
            save_page(&slots[i]);
}

OUT_OF_LINE void examine_in_patch(void *callback_data, uint32_t lanes,
                                  struct tested_access access) {
    auto save = [=] {
        const struct warp_slot *slot = is_leader(lanes) ? own_slot(callback_data) : NULL;
        if (slot)
            save_page(slot);
        converge(lanes);
    };
    auto send = [=](bool is_sender, struct note note) {
        if (is_sender)
            send_tentative(&state_of(callback_data)->ring, note.words[0], note.words[1],
                           note.words + RT_PACKET_HEADER_WORDS, NOTE_WORDS);
        converge(lanes);
    };
    auto save_others = [=](bool is_sender) {
        if (is_sender)
            save_pages_of_block(callback_data);
        converge(lanes);
    };
    examine(state_of(callback_data), launch_tag_of(callback_data), lanes, access, save, send,
            save_others);
}

// A lane without a direction takes no part.
DEVICE void test_address(void *callback_data, uint64_t pc, enum rt_space space, uint64_t address,
                         uint32_t size, uint32_t direction) {
    bool is_made = is_valid(callback_data) && direction &&
                   !(direction & SANITIZER_MEMORY_DEVICE_FLAG_PREFETCH);
    bool is_doubtful =
        is_made && ((address & (size - 1)) ||
                    (space == RT_SPACE_SHARED
                         ? rt_unpack(address, RT_SHARED_OFFSET) >= shared_limit()
                         : *page_entry(state_of(callback_data), address) != page_tag(address)));
    uint32_t lanes = __activemask();
    if (__any_sync(lanes, is_doubtful)) {
        uint32_t makers = __ballot_sync(lanes, is_made);
        if (is_made)
            examine_in_patch(callback_data, makers,
                             {address, size, (uint32_t)space, site_of_pc(pc)});
        converge(lanes);
    }
}

#endif
