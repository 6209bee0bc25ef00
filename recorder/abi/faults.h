/* How the trace gets the access at which a kernel faults, and the events before it.
 *
 * A fault destroys all that is on the GPU, so both engines test each address beforehand. An access
 * is doubtful if it is misaligned, beyond the block's shared memory or the thread's stack, or in
 * a page that the page table lacks. Its warp sends a note and a copy of its unsent events as
 * tentative packets, gives the other warps time to end, and then tries the address. If that does
 * not fault, it withdraws the packets, and adds the page to the table. The host writes tentative
 * packets into the trace only after a fault. So a wrong table costs time, and changes nothing.
 *
 * The page table is direct-mapped. The host keeps it in pinned memory, and the GPU has a copy,
 * which the host updates, and which a kernel that misses fills from the original. */
#ifndef RACETAPE_ABI_FAULTS_H
#define RACETAPE_ABI_FAULTS_H

#include "racetape/tokens.h"

#define ADDRESS_PAGE 21, 43
#define ADDRESS_PAGE_ENTRY 21, 17

enum {
    PAGE_TABLE_ENTRIES = 1 << 17,
    PAGE_TABLE_BYTES = PAGE_TABLE_ENTRIES * sizeof(uint32_t),
    PAGE_TAG_MASK = 0x5a5a5a5a, /* So that an empty entry fits no likely address. */
    RESERVED_SHARED_BYTES = 1024,
    STACK_TOP = 1 << 24,
    LINGER_MILLISECONDS = 30, /* For the other warps, before a fault. */
    NOTE_WORDS = 4,
};

#define RING_PACKET_IS_TENTATIVE 24, 1
#define RING_PACKET_IS_NOTE 25, 1 /* A note without a size withdraws all tentative packets. */

#define NOTE_SITE 0, 32 /* Word 2; word 3 is the address. */
#define NOTE_ACCESS 32, 16
#define NOTE_LANE 48, 5
#define NOTE_TOP_BIT 53, 1 /* Of the address. */

#define ACCESS_BYTES 0, 8 /* Within NOTE_ACCESS */
#define ACCESS_SPACE 8, 3

/* What the table's entry holds if the address's page is mapped. */
RT_INLINE uint32_t page_tag(uint64_t address) {
    return (uint32_t)(address >> 32) ^ PAGE_TAG_MASK;
}

#endif
