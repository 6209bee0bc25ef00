// Examines an access that may fault, for both engines; see recorder/abi/faults.h.
//
// All lanes take each branch together. Otherwise ptxas would assume that the call parts them for
// good, and would make slower code of the whole kernel.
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

DEVICE uint32_t exchange_word_if(bool condition, uint32_t *address, uint32_t value) {
    asm volatile(IF("%2") "atom.global.exch.b32 %0, [%1], %0;}"
                 : "+r"(value)
                 : "l"(address), "r"(+condition));
    return value;
}

// The store also renews this multiprocessor's cache, which may have caused the miss.
DEVICE bool fetch_page(struct device_state *state, uint32_t lanes, bool is_wanted,
                       uint64_t address) {
    uint32_t *entry = page_entry(state, address);
    bool is_known = (__ldcv(entry) == page_tag(address)) | __isConstant((const void *)address) |
                    __isGridConstant((const void *)address);
    if (__ballot_sync(lanes, is_wanted & !is_known))
        is_known |=
            __ldcv(&state->host_pages[rt_unpack(address, ADDRESS_PAGE_ENTRY)]) == page_tag(address);
    asm volatile(IF("%2") "st.global.u32 [%0], %1;}" ::"l"(entry), "r"(page_tag(address)),
                 "r"(is_wanted & is_known));
    return is_known;
}

DEVICE bool may_fault(struct device_state *state, uint32_t lanes, struct tested_access access) {
    bool is_global = (access.space == RT_SPACE_GLOBAL) & (access.size != 0);
    bool has_page = fetch_page(state, lanes, is_global, access.address);
    bool is_outside =
        (is_global & !has_page) |
        ((access.space == RT_SPACE_SHARED) &
         (rt_unpack(access.address, RT_SHARED_OFFSET) + access.size > shared_limit())) |
        ((access.space == RT_SPACE_LOCAL) &
         ((access.address >= STACK_TOP) | (access.address < stack_pointer())));
    return (access.size != 0) & (is_outside | ((access.address & (access.size - 1)) != 0));
}

struct note {
    uint64_t words[NOTE_WORDS];
};

DEVICE struct note note_of(uint64_t launch, struct tested_access access) {
    uint64_t kind = rt_pack(access.size, ACCESS_BYTES) | rt_pack(access.space, ACCESS_SPACE);
    return {{launch | rt_pack(NOTE_WORDS, RT_PACKET_WORDS) | rt_pack(1, RING_PACKET_IS_NOTE) |
                 rt_pack(1, RING_PACKET_IS_TENTATIVE),
             rt_pack(own_block(), RT_PACKET_BLOCK) | rt_pack(own_warp(), RT_PACKET_WARP),
             rt_pack(access.site, NOTE_SITE) | rt_pack(kind, NOTE_ACCESS) |
                 rt_pack(own_lane(), NOTE_LANE) | rt_pack(access.address >> 63, NOTE_TOP_BIT),
             access.address}};
}

// A long gap is another process's time slice, in which the awaited warps have not run either.
DEVICE void linger(uint32_t lanes, uint32_t milliseconds) {
    ROLLED
    for (uint32_t waited = 0; __ballot_sync(lanes, waited < milliseconds * MILLISECOND_NS);) {
        uint32_t start = (uint32_t)nanoseconds_now();
        __nanosleep(MILLISECOND_NS / 16);
        waited += min((uint32_t)nanoseconds_now() - start, (uint32_t)MILLISECOND_NS / 4);
    }
}

#define TRY_LOAD(space, condition)                                                                 \
    asm volatile(IF("%2") "ld" space ".u8 %0, [%1];}" IF("%3") "ld" space ".u16 %0, [%1];}"        \
                 : "+r"(value)                                                                     \
                 : "l"(access.address | is_misaligned), "r"((condition) & !is_misaligned),         \
                   "r"((condition)&is_misaligned))

// It faults with the error that the access would give. The caller must wait for the result.
DEVICE uint32_t try_address(bool condition, struct tested_access access) {
    uint32_t value = 0;
    bool is_misaligned = access.address & (access.size - 1);
    bool is_shared = access.space == RT_SPACE_SHARED;
    bool is_local = access.space == RT_SPACE_LOCAL;
    TRY_LOAD(".volatile.shared", condition & is_shared);
    TRY_LOAD(".local", condition & is_local);
    TRY_LOAD(".volatile", condition & !is_shared & !is_local);
    return value;
}

// `save` sends the lanes' unsent events as tentative packets, `send` one lane's note, and
// `save_others` may have that lane send the events of the warps that wait for this one.
template <class Save, class Send, class SaveOthers>
DEVICE void examine(struct device_state *state, uint64_t launch, uint32_t lanes,
                    struct tested_access access, Save save, Send send, SaveOthers save_others) {
    bool has_saved = false;
    for (uint32_t rest = lanes; (rest &= __ballot_sync(lanes, may_fault(state, lanes, access)));
         rest &= rest - 1) {
        uint32_t false_alarms = __ldcv(&state->false_alarms);
        bool lingers = __ballot_sync(lanes, (false_alarms < MOST_LINGERINGS) & !has_saved);
        bool is_tried = __ballot_sync(lanes, false_alarms < MOST_FALSE_ALARMS);
        if (lingers)
            save();
        has_saved = true;
        struct note note = note_of(launch, access);
        ROLLED
        for (int round = 0; is_tried; round++) {
            send(is_leader(rest), note);
            if (round)
                break;
            linger(lanes, lingers ? LINGER_MILLISECONDS : 1);
            save_others(lingers & is_leader(rest));
            note.words[2] = 0; // It withdraws the first.
            note.words[3] = try_address(is_leader(rest), access);
        }
        bool is_global = access.space == RT_SPACE_GLOBAL;
        uint32_t tag = page_tag(access.address);
        bool is_new = exchange_word_if(is_leader(rest) & is_global,
                                       page_entry(state, access.address), tag) != tag;
        asm volatile(IF("%1") "red.global.add.u32 [%0], 1;}" ::"l"(&state->false_alarms),
                     "r"(is_leader(rest) & is_tried & (is_new | !is_global)));
    }
}

#endif
