// Examines an access that may fault, for both engines; see recorder/abi/faults.h.
#ifndef RACETAPE_DEVICE_FAULTS_CUH
#define RACETAPE_DEVICE_FAULTS_CUH

#include "racetape/kernels.h"
#include "recorder/device/ring.cuh"

// A correct program may use memory that the host does not know, and must not be slowed for long.
enum {
    MOST_LINGERINGS = 3,
    MOST_FALSE_ALARMS = 64,
    MILLISECOND_NS = 1000000,
};

struct tested_access {
    uint64_t address;
    uint32_t size; // 0 for a lane that makes no access.
    uint32_t space, site;
};

DEVICE uint32_t shared_limit(void) {
    uint32_t bytes;
    asm("mov.u32 %0, %%total_smem_size;" : "=r"(bytes));
    return bytes + RESERVED_SHARED_BYTES;
}

DEVICE uint32_t stack_pointer(void) {
    uint32_t pointer;
    asm volatile("stacksave.u32 %0;" : "=r"(pointer));
    return pointer;
}

// The store also renews this multiprocessor's cache, which may have caused the miss.
DEVICE bool fetch_page(struct device_state *state, uint64_t address) {
    volatile uint32_t *entry = page_entry(state, address);
    const volatile uint32_t *original = &state->host_pages[rt_unpack(address, ADDRESS_PAGE_ENTRY)];
    bool is_known = *entry == page_tag(address) || *original == page_tag(address) ||
                    __isConstant((const void *)address) || __isGridConstant((const void *)address);
    if (is_known)
        *entry = page_tag(address);
    return is_known;
}

DEVICE bool may_fault(struct device_state *state, struct tested_access access) {
    if (!access.size || access.address & (access.size - 1))
        return access.size;
    if (access.space == RT_SPACE_SHARED)
        return rt_unpack(access.address, RT_SHARED_OFFSET) + access.size > shared_limit();
    if (access.space == RT_SPACE_LOCAL)
        return access.address >= STACK_TOP || access.address < stack_pointer();
    return access.space == RT_SPACE_GLOBAL && !fetch_page(state, access.address);
}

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

DEVICE void send_note(struct device_state *state, uint64_t launch, struct tested_access access) {
    uint64_t kind = rt_pack(access.size, ACCESS_BYTES) | rt_pack(access.space, ACCESS_SPACE);
    const uint64_t rest[] = {rt_pack(access.site, NOTE_SITE) | rt_pack(kind, NOTE_ACCESS) |
                                 rt_pack(own_lane(), NOTE_LANE) |
                                 rt_pack(access.address >> 63, NOTE_TOP_BIT),
                             access.address};
    send_tentative(&state->ring, launch | rt_pack(1, RING_PACKET_IS_NOTE),
                   rt_pack(own_block(), RT_PACKET_BLOCK) | rt_pack(own_warp(), RT_PACKET_WARP),
                   rest, NOTE_WORDS);
}

DEVICE void linger(uint32_t milliseconds) {
    ROLLED
    for (uint64_t start = nanoseconds_now();
         nanoseconds_now() - start < milliseconds * MILLISECOND_NS;)
        __nanosleep(MILLISECOND_NS / 16);
}

#define TRY_LOAD(space, value, address, size)                                                      \
    if ((address) & ((size)-1))                                                                    \
        asm volatile("ld" space ".u16 %0, [%1];" : "=r"(value) : "l"((address) | 1));              \
    else                                                                                           \
        asm volatile("ld" space ".u8 %0, [%1];" : "=r"(value) : "l"(address))

// It faults with the error that the access would give. The caller must wait for the result.
DEVICE uint32_t try_address(struct tested_access access) {
    uint32_t value = 0;
    if (access.space == RT_SPACE_SHARED) {
        TRY_LOAD(".volatile.shared", value, access.address, access.size);
    } else if (access.space == RT_SPACE_LOCAL) {
        TRY_LOAD(".local", value, access.address, access.size);
    } else {
        TRY_LOAD(".volatile", value, access.address, access.size);
    }
    return value;
}

// `save` sends the lanes' unsent events as tentative packets. `save_others` may send those of the
// warps that wait for this one, and is called by one lane.
template <class Save, class SaveOthers>
DEVICE void examine(struct device_state *state, uint64_t launch, uint32_t lanes,
                    struct tested_access access, Save save, SaveOthers save_others) {
    bool has_saved = false;
    for (uint32_t rest = lanes; (rest &= __ballot_sync(lanes, may_fault(state, access)));
         rest &= rest - 1) {
        uint32_t false_alarms =
            __shfl_sync(lanes, *(volatile uint32_t *)&state->false_alarms, (int)first_lane(lanes));
        bool lingers = false_alarms < MOST_LINGERINGS && !has_saved;
        if (lingers)
            save();
        has_saved = true;
        if (is_leader(rest) && false_alarms < MOST_FALSE_ALARMS) {
            send_note(state, launch, access);
            linger(lingers ? LINGER_MILLISECONDS : 1);
            if (lingers)
                save_others();
            send_note(state, launch, {try_address(access)});
        }
        if (is_leader(rest) &&
            (access.space != RT_SPACE_GLOBAL ||
             atomicExch(page_entry(state, access.address), page_tag(access.address)) !=
                 page_tag(access.address)) &&
            false_alarms < MOST_FALSE_ALARMS)
            atomicAdd(&state->false_alarms, 1);
        converge(lanes);
    }
}

#endif
